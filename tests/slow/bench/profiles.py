"""From recording to named stacks, beside perf record --call-graph dwarf and perf script; and the cost of --off-cpu."""
import os
import re
import resource
import subprocess
import sys
from pathlib import Path

import features
import tracers

PLANTED = Path(__file__).resolve().parents[2] / "live/perf/planted.c"
PYTHON = """
import json, re, sys, time
rows = [{"id": i, "text": "word " * 20} for i in range(500)]
while time.process_time() < float(sys.argv[1]):
    re.findall(r"\\w+d ", json.dumps(json.loads(json.dumps(rows))))
"""
# It writes the CPU time of the load alone, which is then taken from that of the recorder.
MEASURED = "bash", "-c", '"$@"; grep VmHWM /proc/$PPID/status >load; times >>load', "bash"


def read_load():
    """Its CPU milliseconds, and the recorder's peak KiB."""
    text = Path("load").read_text().replace(",", ".")
    times = re.findall(r"(\d+)m([\d.]+)s", text)
    return sum(60000 * int(minutes) + 1000 * float(seconds) for minutes, seconds in times), int(text.split()[1])


def cpu_ms(*command):
    """With its children. Also returns what it printed."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) * 1000, output.decode(errors="replace")


def measure(recorder, reader, count, load):
    tracers.OUTPUT.unlink(missing_ok=True)
    recording_ms, _ = cpu_ms(*recorder, "-o", tracers.OUTPUT, "--", *MEASURED, *load)
    load_ms, peak_kb = read_load()
    reading_ms, stacks = cpu_ms(*reader, tracers.OUTPUT)
    samples, whole = count(stacks)
    return (samples, 100 * whole / samples, recording_ms - load_ms, reading_ms, recording_ms - load_ms + reading_ms,
            tracers.OUTPUT.stat().st_size / samples, peak_kb / 1024)


def count_folded(text):
    lines = [line.rsplit(" ", 1) for line in text.splitlines()]
    return sum(int(count) for _, count in lines), sum(int(count) for path, count in lines if "__libc_start_" in path)


def count_script(text):
    samples = text.strip().split("\n\n")
    return len(samples), sum("__libc_start_" in sample for sample in samples)


PROFILERS = {
    "probesd": (("probesd", "--fail-on-loss", "--profile", "-F"), ("probesctl", "flame", "--format", "folded"), count_folded),
    "perf": (("perf", "record", "-q", "-N", "-F", 999, "--call-graph", "dwarf"), ("perf", "script", "-i"), count_script),
}


def loads(scale):
    jobs = " ".join(f"job{i}" for i in range(max(int(60 * scale), 1)))
    Path("build.mk").write_text(f"all: {jobs}\n{jobs}:; cc -D_GNU_SOURCE -O2 -o /dev/null {PLANTED}\n")
    os.environ.pop("MAKEFLAGS", None)
    return {"C, no frame pointers": ("./planted", "hot", int(10000 * scale)),
            "Python": (sys.executable, "-c", PYTHON, 10 * scale),
            "make -j": ("make", "-s", "-f", "build.mk", f"-j{2 * os.cpu_count()}")}


def switching(recorder, exchanges):
    """Two threads on one CPU, which switch twice for an exchange."""
    tracers.OUTPUT.unlink(missing_ok=True)
    load = *MEASURED, "taskset", "-c", min(os.sched_getaffinity(0)), "./planted", "lock", 1, exchanges
    all_ms, _ = cpu_ms(*(*recorder, "-o", tracers.OUTPUT, "--") * bool(recorder), *load)
    load_ms, _ = read_load()
    size = tracers.OUTPUT.stat().st_size if recorder else 0
    return [figure / (2 * exchanges) for figure in (load_ms * 1e6, (all_ms - load_ms) * 1e6, size)]


def run(options):
    subprocess.run(["cc", "-D_GNU_SOURCE", "-O2", "-fomit-frame-pointer", "-pthread", "-o", "planted", PLANTED], check=True)
    rows = [(name, profiler, *(f"{figure:.0f}" for figure in features.medians(options.runs, lambda: measure(*steps, load))))
            for name, load in loads(options.scale).items() for profiler, steps in PROFILERS.items()]
    tracers.print_table(["Load", "Profiler", "Samples", "% to main", "Recording ms", "Reading ms", "CPU ms", "Bytes a sample", "Peak MiB"], rows)

    recorders = {"nothing": (), "--off-cpu": ("probesd", "--off-cpu"), "--preset why": ("probesd", "--preset", "why")}
    rows = [(name, *(f"{figure:.1f}" for figure in features.medians(options.runs, lambda: switching(recorder, int(1000000 * options.scale)))))
            for name, recorder in recorders.items()]
    tracers.print_table(["Recording", "Load's ns a switch", "Recorder's", "Bytes"], rows)

"""The other features through the command line, each at one size and at ten times that."""
import os
import shutil
import subprocess
import tarfile
import time
from pathlib import Path
from statistics import median

import events
import tracers

FIXTURE = Path(__file__).resolve().parent.parent / "fixtures/linux-6.12.tar.xz"
SMALL_SNAPSHOT_BYTES = 40 << 20


def timed(*arguments, cpus=None):
    """Wall milliseconds, CPU milliseconds and peak MiB of one probesd."""
    tracers.OUTPUT.unlink(missing_ok=True)
    pinning = ["taskset", "-c", ",".join(map(str, cpus))] if cpus else []
    begin = time.monotonic()
    subprocess.run(["time", "-f", "%U %S %M", "-o", "usage", *pinning, "probesd", "--fail-on-loss", "-o", tracers.OUTPUT, *arguments],
                   check=True, stdout=subprocess.DEVNULL)
    user, system, peak_kb = map(float, Path("usage").read_text().split())
    return (time.monotonic() - begin) * 1000, (user + system) * 1000, peak_kb / 1024


def medians(runs, measure):
    return [median(column) for column in zip(*(measure() for _ in range(runs)))]


def make_snapshot(size):
    """The fixture, with its busiest CPU's pages repeated on two CPUs."""
    shutil.rmtree("linux-6.12", ignore_errors=True)
    with tarfile.open(FIXTURE) as archive:
        archive.extractall()
    files = sorted(Path("linux-6.12/per_cpu").glob("*/trace_pipe_raw"))
    pages = max((file.read_bytes() for file in files), key=len)
    for index, file in enumerate(files):
        file.write_bytes(pages * (size // 2 // len(pages)) if index < 2 else b"")
    os.sync()


def replay_rows(options):
    cases = {"replay": ([], None), "replay on one CPU": ([], sorted(os.sched_getaffinity(0))[:1]), "replay with zstd": (["-z", "zstd"], None),
             "replay with deflate": (["-z", "deflate"], None), "replay into a ring, and save it": (["--ring", "1G"], None)}
    rows = {name: [f"{name}, {SMALL_SNAPSHOT_BYTES >> 20} MiB of pages"] for name in cases}
    for scale in 1, 10:
        make_snapshot(SMALL_SNAPSHOT_BYTES * scale)
        for name, (arguments, cpus) in cases.items():
            rows[name] += medians(options.runs, lambda: timed("--replay", "linux-6.12", *arguments, cpus=cpus))
    return rows.values()


def shared_ring_row(options):
    source = {"config": {"name": "linux.ftrace", "ftrace_config": {"ftrace_events": events.LOADS["syscalls"][1]}}}

    def measure(rounds):
        tracer = tracers.Probesd.with_config({"data_sources": [source] * 8})
        begin = time.monotonic()
        subprocess.run(["load", "syscalls", str(rounds)], check=True, stdout=subprocess.DEVNULL)
        wall_ms = (time.monotonic() - begin) * 1000
        result = tracer.stop()
        if result.lost or result.events < 8 * 2 * rounds:
            raise SystemExit(f"the shared ring kept {result.events} events and lost {result.lost}")
        return wall_ms, result.cpu_ns / 1e6, result.peak_kb / 1024

    return ["8 sources on one ring, 30,000 system calls a CPU", *medians(options.runs, lambda: measure(30000)), *medians(options.runs, lambda: measure(300000))]


def kernel_alone():
    begin = time.monotonic()
    tracers.ReadOnly(events.LOADS["sched"][1], events.BUFFER_KB).stop()
    return (time.monotonic() - begin) * 1000,


def run(options):
    rows = [*replay_rows(options), shared_ring_row(options)]
    tracers.print_table(["Feature", "Wall ms", "CPU ms", "Peak MiB", "10 times: wall", "CPU", "Peak"],
                        [(name, *(f"{figure:.0f}" for figure in figures)) for name, *figures in rows])
    cases = {"an instance set up and removed by the read-only reader": kernel_alone, "probesd -- true": lambda: timed("--", "true"),
             "the same with an event that needs symbols": lambda: timed("--preset", "sched", "-e", "kmem/kmalloc", "--", "true")}
    tracers.print_table(["One shot", "Wall ms"], [(name, f"{medians(5 * options.runs, measure)[0]:.0f}") for name, measure in cases.items()])

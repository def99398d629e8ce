"""The other features through the interfaces that users call, each at one size and at ten times that."""
import json
import os
import shutil
import subprocess
import tarfile
import time
from pathlib import Path
from statistics import median

import daemon
import events
import plugins
import tracers

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"
PAGES_MIB = 40


def run_timed(*command, **options):
    """Wall milliseconds, CPU milliseconds and peak MiB of one program."""
    tracers.OUTPUT.unlink(missing_ok=True)
    begin = time.monotonic()
    subprocess.run(["time", "-f", "%U %S %M", "-o", "usage", *command], check=True, stdout=subprocess.DEVNULL, **options)
    user, system, peak_kb = map(float, Path("usage").read_text().split())
    return (time.monotonic() - begin) * 1000, (user + system) * 1000, peak_kb / 1024


def timed(*arguments):
    return run_timed("probesd", "--fail-on-loss", "-o", tracers.OUTPUT, *arguments)


def timed_with(service, *command):
    """The same for a client and the daemon together."""
    before = tracers.cpu_ns(service.processes)
    wall_ms, cpu_ms, peak = run_timed(*command)
    return wall_ms, cpu_ms + (tracers.cpu_ns(service.processes) - before) / 1e6, peak + tracers.peak_kb(service.processes[0]) / 1024


def medians(runs, measure):
    return [median(column) for column in zip(*(measure() for _ in range(runs)))]


def make_snapshot(name, mebibytes):
    """A fixture, with its busiest CPU's pages repeated on two CPUs, and without its losses."""
    shutil.rmtree(name, ignore_errors=True)
    with tarfile.open(FIXTURES / f"{name}.tar.xz") as archive:
        archive.extractall()
    page_size = int(Path(name, "buffer_subbuf_size_kb").read_text()) * 1024
    files = sorted(Path(name, "per_cpu").glob("*/trace_pipe_raw"))
    pages = max((file.read_bytes() for file in files), key=len)[page_size:]
    for index, file in enumerate(files):
        file.write_bytes(pages * max((mebibytes << 19) // len(pages), 1) if index < 2 else b"")
        file.with_name("stats").unlink()
    os.sync()
    return Path(name).resolve()


def replays(scale):
    snapshot = make_snapshot("linux-6.12", PAGES_MIB * scale)
    first_cpu = str(min(os.sched_getaffinity(0)))
    yield f"replay, {PAGES_MIB} MiB of pages", lambda: timed("--replay", snapshot)
    yield "the same on one CPU", lambda: run_timed("taskset", "-c", first_cpu, "probesd", "-o", tracers.OUTPUT, "--replay", snapshot)
    yield "the same with zstd", lambda: timed("--replay", snapshot, "-z", "zstd")
    yield "the same with deflate", lambda: timed("--replay", snapshot, "-z", "deflate")
    yield "the same into a ring, and saved", lambda: timed("--replay", snapshot, "--ring", "1G")
    config = json.dumps({"fail_on_loss": True, "data_sources": [{"config": {"name": "linux.ftrace", "ftrace_config": {"replay": str(snapshot)}}}]})
    with daemon.Daemon() as service:
        yield "the same streamed to a client", lambda: timed_with(service, "stream-packets", daemon.SOCKET, config)

    graph = make_snapshot("linux-6.12-graph-overrun", PAGES_MIB * scale)
    yield f"function graph, replay of {PAGES_MIB} MiB", lambda: timed("--replay", graph)

    snapshot = make_snapshot("linux-6.12", 0)
    with open(snapshot / "kallsyms", "a") as symbols:
        symbols.writelines(f"{0xffffffffc0000000 + 64 * i:x} t function_of_a_driver_{i}\t[driver]\n" for i in range(100000 * scale))
    yield "symbols, 100,000", lambda: timed("--replay", snapshot)


def make_calls(rounds):
    subprocess.run(["load", "syscalls", str(rounds)], check=True, stdout=subprocess.DEVNULL)


def shared_ring(scale):
    rounds = 30000 * scale

    def measure():
        with daemon.Daemon() as service:
            outputs = [Path(f"session-{i}.out") for i in range(8)]
            for output in outputs:
                daemon.control("record", "--detach", "--name", output.stem, "--fail-on-loss", "-e", "raw_syscalls/*", "-o", output)
            begin, before = time.monotonic(), tracers.cpu_ns(service.processes)
            make_calls(rounds)
            for output in outputs:
                daemon.control("flush", output.stem)
            figures = ((time.monotonic() - begin) * 1000, (tracers.cpu_ns(service.processes) - before) / 1e6,
                       tracers.peak_kb(service.processes[0]) / 1024)
            for output in outputs:
                daemon.control("stop", output.stem)
                if tracers.count_events(output)[0] < 2 * rounds:
                    raise SystemExit(f"{output} lacks events")
                output.unlink()
        return figures

    yield "8 sessions on one ring, 30,000 system calls a CPU", measure


def ring_snapshot(scale):
    with daemon.Daemon() as service:
        daemon.control("record", "--detach", "--name", "ring", "--ring", f"{8 * scale}M", "-e", "raw_syscalls/*", "-o", "last.out")
        make_calls(200000 * scale)
        yield "snapshot of a full ring of 8 MiB", lambda: timed_with(service, "probesctl", "--socket", daemon.SOCKET, "snapshot", "ring", "-o", tracers.OUTPUT)


def polling(scale):
    Path("polling.json").write_text(json.dumps(plugins.POLLING_CONFIG))
    with plugins.sleepers(200 * scale):
        yield f"polling 200 processes every {plugins.POLL_MS} ms for 1 s", lambda: timed("-c", "polling.json", "-t", "1s")


def reading(scale):
    subprocess.run(["probesd", "--fail-on-loss", "--preset", "sched", "-e", "raw_syscalls/*", "-o", "read.out", "--",
                    "load", "sched", str(20000 * scale)], check=True, stdout=subprocess.DEVNULL)
    for command in "dump", "dump --json", "summary":
        yield f"{command}, 20,000 rounds of sched with system calls", lambda: run_timed("probesctl", *command.split(), "read.out")


def kernel_alone():
    begin = time.monotonic()
    tracers.ReadOnly(events.LOADS["sched"].events, events.BUFFER_KB).stop()
    return (time.monotonic() - begin) * 1000,


def run(options):
    rows = {}
    for feature in replays, shared_ring, ring_snapshot, polling, reading:
        for scale in 1, 10:
            for name, measure in feature(scale):
                rows.setdefault(name, []).extend(medians(options.runs, measure))
    tracers.print_table(["Feature", "Wall ms", "CPU ms", "Peak MiB", "10 times: wall", "CPU", "Peak"],
                        [(name, *(f"{figure:.0f}" for figure in figures)) for name, figures in rows.items()])
    cases = {"an instance set up and removed by the read-only reader": kernel_alone, "probesd -- true": lambda: timed("--", "true"),
             "the same with an event that needs symbols": lambda: timed("--preset", "sched", "-e", "kmem/kmalloc", "--", "true")}
    tracers.print_table(["One shot", "Wall ms"], [(name, f"{medians(5 * options.runs, measure)[0]:.0f}") for name, measure in cases.items()])

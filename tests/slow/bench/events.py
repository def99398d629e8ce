"""What each tracer costs for each event of a load."""
import subprocess
import time
from dataclasses import dataclass
from statistics import median

import tracers

# probesd's default where memory allows, and what the others are given.
BUFFER_KB = 16384


@dataclass
class Load:
    command: str  # {} is the number of rounds
    rounds: int
    events: list
    least_per_round: int = 0  # events


def stress(*stressors):
    return "stress-ng -q --temp-path . " + " ".join(stressors)


LOADS = {
    "sched": Load("load sched {}", 500000, ["sched/sched_switch", "sched/sched_waking"], 2),
    "syscalls": Load("load syscalls {}", 1500000, ["raw_syscalls/*"], 2),
    "files": Load("load files {}", 15000, ["filemap/*", "ext4/*", "kmem/*", "writeback/*"], 16),
    "marks": Load(f"load marks {{}} {tracers.TRACEFS}/trace_marker", 1000000, ["ftrace/print"], 1),
    "faults": Load("load faults {}", 25000, ["exceptions/*", "mmap_lock/*", "tlb/*"], 64),
    "timers": Load("load timers {}", 400000, ["timer/*", "signal/*"], 4),
    "sockets": Load(stress("--udp 0 --udp-ops {}"), 400000, ["kmem/*", "net/*", "skb/*", "sock/*", "timer/*"], 2),
    "forks": Load(stress("--fork 0 --fork-ops {}"), 8000, ["sched/*", "task/*", "kmem/*", "exceptions/*"], 16),
}


def probesd(events, _):
    return tracers.Probesd("-e", ",".join(events))


def contenders(events, wanted):
    found = {"untraced": lambda *_: tracers.Untraced(), "read only": tracers.ReadOnly, "probesd": probesd}
    if tracers.PERFETTO_DIR:
        found["Perfetto"] = tracers.Perfetto.for_events
    if "splice" in wanted:
        found["splice only"] = lambda *settings: tracers.ReadOnly(*settings, "splice")
    if "perf" in wanted and "ftrace/print" not in events:
        found["perf record"] = tracers.Perf
    return found


def measure(make, load, scale=1):
    """The load's seconds, and the tracer's Measurement."""
    rounds = int(load.rounds * scale)
    # Not every kernel and architecture has every group.
    tracer = make([e for e in load.events if (tracers.TRACEFS / "events" / e.split("/")[0]).exists()], BUFFER_KB)
    try:
        with tracer.under_load():
            began = time.monotonic()
            subprocess.run(load.command.format(rounds).split(), check=True, stdout=subprocess.DEVNULL)
            seconds = time.monotonic() - began
    finally:
        result = tracer.stop()
    if make in (probesd, tracers.ReadOnly) and result.events + result.lost < rounds * load.least_per_round:
        raise SystemExit(f"{load.command}: {result.events} events are too few for {rounds} rounds")
    return seconds, result


def interleave(makers, load, options):
    runs = {name: [] for name in makers}
    for _ in range(options.runs):
        for name, make in makers.items():
            runs[name].append(measure(make, load, options.scale))
    return runs


def added_time(wall, name):
    """What a tracer adds to the load's time, relative to what Perfetto adds."""
    return f"{(wall[name] - wall['untraced']) / (wall['Perfetto'] - wall['untraced']):.2f}" if "Perfetto" in wall else ""


def describe_losses(results):
    lost = [r.lost / (r.lost + r.events) for r in results if r.lost is not None]
    return "" if not lost else f"{max(lost):.3%}" if any(lost) else "none"


def rows_for(load, runs):
    wall = {name: median(seconds for seconds, _ in results) for name, results in runs.items()}
    del runs["untraced"]
    cost = {name: median(r.cpu_ns / r.events for _, r in results) for name, results in runs.items()}
    for name, results in runs.items():
        yield (load, name, f"{cost[name]:.1f}", f"{cost[name] / cost['read only']:.2f}",
               f"{cost[name] / cost['Perfetto']:.2f}" if "Perfetto" in cost else "",
               f"{wall[name] / wall['untraced']:.2f}",
               added_time(wall, name),
               describe_losses(r for _, r in results),
               f"{max(r.peak_kb for _, r in results) / 1024:.1f}",
               "" if name.endswith(" only") else f"{median(r.size / r.events for _, r in results):.1f}")


def run(options):
    rows = []
    for name in options.loads.split(","):
        load = LOADS[name]
        if "ftrace/print" in load.events and not (tracers.TRACEFS / "options/copy_trace_marker").exists():
            print(f"{name}: left out, because this kernel cannot copy markers to an instance")
            continue
        rows += rows_for(name, interleave(contenders(load.events, options.also.split(",")), load, options))
    tracers.print_table(["Load", "Tracer", "CPU ns/event", "To read only", "To Perfetto", "Load's time", "Added, to Perfetto", "Lost",
                         "Peak MiB", "Bytes/event"], rows)

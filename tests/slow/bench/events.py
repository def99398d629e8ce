"""What each tracer costs for each event of a load."""
import shutil
import subprocess
from statistics import median

import tracers

# probesd's default where memory allows, and what the others are given.
BUFFER_KB = 16384

# Name: size, events, and the least number of them that one round makes.
LOADS = {
    "sched": (500000, ["sched/sched_switch", "sched/sched_waking"], 2),
    "syscalls": (1500000, ["raw_syscalls/*"], 2),
    "files": (15000, ["filemap/*", "ext4/*", "kmem/*", "writeback/*"], 16),
    "marks": (1000000, ["ftrace/print"], 1),
    "faults": (25000, ["exceptions/*", "mmap_lock/*", "tlb/*"], 64),
    "timers": (400000, ["timer/*", "signal/*"], 4),
}


def probesd(events, _):
    return tracers.Probesd("-e", ",".join(events))


def contenders(events):
    found = {"untraced": lambda *_: tracers.Untraced(), "read only": tracers.ReadOnly,
             "splice only": lambda *settings: tracers.ReadOnly(*settings, "splice"), "probesd": probesd}
    if tracers.PERFETTO_DIR:
        found["Perfetto"] = tracers.Perfetto.for_events
    if shutil.which("perf") and "ftrace/print" not in events:
        found["perf record"] = tracers.Perf
    return found


def measure(make, load, rounds):
    _, events, least = LOADS[load]
    # Not every kernel and architecture has every group.
    tracer = make([e for e in events if (tracers.TRACEFS / "events" / e.split("/")[0]).exists()], BUFFER_KB)
    try:
        seconds = float(subprocess.check_output(["load", load, str(rounds), tracers.TRACEFS / "trace_marker"]))
    finally:
        result = tracer.stop()
    if make in (probesd, tracers.ReadOnly) and result.events + result.lost < rounds * least:
        raise SystemExit(f"{load}: {result.events} events are too few for {rounds} rounds")
    return seconds, result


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
               f"{(wall[name] - wall['read only']) / (wall['Perfetto'] - wall['read only']):.2f}" if "Perfetto" in wall else "",
               describe_losses(r for _, r in results),
               f"{max(r.peak_kb for _, r in results) / 1024:.1f}",
               "" if name.endswith(" only") else f"{median(r.size / r.events for _, r in results):.1f}")


def run(options):
    rows = []
    for load in options.loads.split(","):
        size, events, _ = LOADS[load]
        if "ftrace/print" in events and not (tracers.TRACEFS / "options/copy_trace_marker").exists():
            print(f"{load}: left out, because this kernel cannot copy markers to an instance")
            continue
        makers = contenders(events)
        runs = {name: [] for name in makers}
        for _ in range(options.runs):
            for name, make in makers.items():
                runs[name].append(measure(make, load, int(size * options.scale)))
        rows += rows_for(load, runs)
    tracers.print_table(["Load", "Tracer", "CPU ns/event", "To read only", "To Perfetto", "Load's time", "Excess to Perfetto", "Lost",
                         "Peak MiB", "Bytes/event"], rows)

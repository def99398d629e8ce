"""probesd in place of traced_probes, with the same traced, client and configuration."""
from statistics import median

import events
import tracers

LOADS = "sched", "syscalls", "files"
PRODUCERS = {"probesd --traced": tracers.PerfettoWithProbesd.for_events, "traced_probes": tracers.Perfetto.for_events}


def run(options):
    if not tracers.PERFETTO_DIR:
        return
    rows = []
    for load in [load for load in LOADS if load in options.loads.split(",")]:
        runs = {name: [result for _, result in pairs] for name, pairs in events.interleave(PRODUCERS, events.LOADS[load], options).items()}
        cost = {name: median(r.producer_cpu_ns / r.events for r in results) for name, results in runs.items()}
        rows += [(load, name, f"{cost[name]:.1f}", f"{cost[name] / cost['traced_probes']:.2f}",
                  f"{median(r.cpu_ns / r.events for r in results):.1f}", events.describe_losses(results)) for name, results in runs.items()]
    tracers.print_table(["Load", "Producer", "Its CPU ns/event", "To traced_probes", "With traced and the client", "Lost"], rows)

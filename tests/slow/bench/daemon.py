"""How long the daemon's clients wait, and what a short and an idle session cost."""
import json
import subprocess
import time
from pathlib import Path
from statistics import median

import tracers

SOCKET = Path("control.sock")
SCHED_EVENTS = ["sched/sched_switch", "sched/sched_waking"]
RARE_EVENTS = ["oom/mark_victim"]
BUFFER_KB = 2048
IDLE_SECONDS = 3


def ftrace_config(events, **keys):
    return json.dumps({**keys, "data_sources": [{"config": {
        "name": "linux.ftrace", "ftrace_config": {"ftrace_events": events, "buffer_size_kb": BUFFER_KB}}}]})


def control(*arguments):
    subprocess.run(["probesctl", "--socket", SOCKET, *arguments], check=True, stdout=subprocess.DEVNULL)


class Daemon(tracers.Untraced):
    options = {"stderr": subprocess.DEVNULL}

    def __init__(self):
        super().__init__()
        process = self.spawn("probesd", "--listen", SOCKET, **self.options)
        tracers.wait_until(lambda: subprocess.run(["probesctl", "--socket", SOCKET, "sessions"], **self.options).returncode == 0,
                           process)

    def session(self, events, duration_ms=0):
        Path("config.json").write_text(ftrace_config(events, duration_ms=duration_ms))
        return "probesctl", "--socket", SOCKET, "record", "-c", "config.json", "-o", tracers.OUTPUT


class Traced(tracers.PerfettoServices):
    def session(self, events, duration_ms=0):
        return self.client(self.ftrace_source(events, BUFFER_KB), f"duration_ms: {duration_ms}")

    def count(self):
        return 0, 0


def time_short_session(service):
    command = service.session(SCHED_EVENTS, 1)
    tracers.OUTPUT.unlink(missing_ok=True)
    began = time.monotonic()
    subprocess.run(command, check=True, **service.options)
    return (time.monotonic() - began) * 1000


def measure_idle_session(service):
    """Leaves the session for the service's stop to end."""
    tracers.OUTPUT.unlink(missing_ok=True)
    tracers.wait_until(tracers.OUTPUT.exists, service.spawn(*service.session(RARE_EVENTS), **service.options))
    time.sleep(1)
    before = tracers.cpu_ns(service.processes)
    time.sleep(IDLE_SECONDS)
    return (tracers.cpu_ns(service.processes) - before) / 1e6 / IDLE_SECONDS


def measure_sessions(make, runs):
    with make() as service:
        return median(time_short_session(service) for _ in range(3 * runs)), measure_idle_session(service)


def measure_latencies(rounds):
    with Daemon():
        config = ftrace_config(["ftrace/print", *SCHED_EVENTS], deferred_start=True)
        printed = subprocess.check_output(["daemon-latency", SOCKET, config, str(rounds)], text=True)
    return zip(*(map(float, line.split()) for line in printed.splitlines()))


def run(options):
    rows = zip([("primed start", 1), ("idle flush", 2), ("marker to a stream", 1000)], measure_latencies(3 * options.runs))
    tracers.print_table(["A client of the daemon", "Median ms", "Worst ms", "Target ms"],
                        [(name, f"{median(times):.2f}", f"{max(times):.2f}", target) for (name, target), times in rows])

    makers = {"probesd": Daemon, **({"Perfetto": Traced} if tracers.PERFETTO_DIR else {})}
    results = {name: measure_sessions(make, options.runs) for name, make in makers.items()}
    tracers.print_table(["On a running daemon", "A 1 ms session, ms", "An idle session, CPU ms/s"],
                        [(name, f"{short:.1f}", f"{idle:.2f}") for name, (short, idle) in results.items()])

"""What the plugin kit and the process poller cost."""
import json
import os
import subprocess
import time
from contextlib import contextmanager
from statistics import median

import tracers

PROCESSES = 2000
POLL_MS = 250
SECONDS = 5
POLLING = {"scan_all_processes_on_start": True, "record_thread_names": True, "proc_stats_poll_ms": POLL_MS}
POLLING_CONFIG = {"data_sources": [{"config": {"name": "linux.process_stats", "process_stats_config": POLLING}}]}


@contextmanager
def sleepers(count):
    processes = [subprocess.Popen(["sleep", "3600"]) for _ in range(count)]
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.wait()


def time_counter():
    config = json.dumps({"data_sources": [{"config": {"name": "bench.counter"}}]})
    printed = subprocess.run(["probesd", "--plugin-dir", os.environ["BENCH_PLUGIN_DIR"], "--fail-on-loss", "-c", "-", "-o", tracers.OUTPUT],
                             input=config, text=True, stdout=subprocess.PIPE, check=True).stdout
    return [float(word) for word in printed.split()]


def time_polling(make):
    tracer = make()
    time.sleep(SECONDS)
    result = tracer.stop()
    if result.size < PROCESSES * 20 * SECONDS:
        raise SystemExit(f"{result.size} bytes are too few for {PROCESSES} processes")
    return result.cpu_ns / 1e6


def run(options):
    given, with_clock = zip(*(time_counter() for _ in range(options.runs)))
    tracers.print_table(["A plugin writes a counter", "CPU ns"],
                        [("with a time that it has", median(given)), ("reading the clock too", median(with_clock))])

    makers = {"probesd": lambda: tracers.Probesd.with_config(POLLING_CONFIG)}
    if tracers.PERFETTO_DIR:
        text = " ".join(f"{key}: {json.dumps(value)}" for key, value in POLLING.items())
        makers["Perfetto"] = lambda: tracers.Perfetto(lambda _: f'name: "linux.process_stats" process_stats_config {{ {text} }}')
    with sleepers(PROCESSES):
        runs = [{name: time_polling(make) for name, make in makers.items()} for _ in range(options.runs)]
    cost = {name: median(run[name] for run in runs) for name in makers}
    tracers.print_table([f"{PROCESSES} processes, every {POLL_MS} ms for {SECONDS} s", "CPU ms", "To Perfetto"],
                        [(name, f"{ms:.0f}", f"{ms / cost['Perfetto']:.2f}" if "Perfetto" in cost else "") for name, ms in cost.items()])

"""What others pay for a recording: calls that are not recorded, a database, and an idle machine under --top."""
import contextlib
import glob
import os
import pty
import re
import shutil
import subprocess
import tempfile
import threading
import time
from statistics import median
from types import SimpleNamespace

import events
import tracers

PGBENCH_SECONDS = 4
IDLE_SECONDS = 10
# Those on which --preset why takes stacks.
WHY_EVENTS = ["sched/sched_switch", "sched/sched_waking"]


def other_calls(options):
    makers = {"untraced": lambda *_: tracers.Untraced(), "probesd": lambda *_: tracers.Probesd("-s", "openat")}
    if tracers.PERFETTO_DIR:
        makers["Perfetto"] = lambda *_: tracers.Perfetto(
            lambda services: services.ftrace_source([], events.BUFFER_KB, 'syscall_events: "sys_openat"'))
    load = events.Load("load syscalls {}", 5000000, [])
    wall = {name: median(seconds for seconds, _ in runs) for name, runs in events.interleave(makers, load, options).items()}
    tracers.print_table(["Recording openat", "ns a getppid", "Added, to Perfetto"],
                        [(name, f"{wall[name] * 1e9 / load.rounds / options.scale:.0f}", events.added_time(wall, name)) for name in wall])


@contextlib.contextmanager
def postgres(programs):
    """Yields the start of a pgbench command. The server is Debian's, and will not run as root."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as home:
        def run(program, *arguments):
            subprocess.run([f"{programs}/{program}", *arguments], check=True, user="postgres", cwd=home, capture_output=True)

        shutil.chown(home, "postgres")
        run("initdb", "-N", "data")
        run("pg_ctl", "-D", "data", "-l", "log", "-o", f"-k {home} -c listen_addresses=", "-w", "start")
        try:
            run("pgbench", "-h", home, "-qis", "10")
            os.sync()
            yield f"{programs}/pgbench", "-h", home, "-U", "postgres", "-n", "postgres"
        finally:
            run("pg_ctl", "-D", "data", "stop")


def transactions(make, command):
    tracer = make()
    try:
        with tracer.under_load():
            printed = subprocess.check_output(command, text=True)
    finally:
        result = tracer.stop()
    return float(re.search(r"tps = ([\d.]+)", printed)[1]), result


def database(options):
    programs = max(glob.glob("/usr/lib/postgresql/*/bin"), default=None)
    if not programs:
        print("\npgbench: left out, because PostgreSQL is not installed")
        return
    makers = {"untraced": tracers.Untraced, "probesd --preset why": lambda: tracers.Probesd("--preset", "why"),
              "perf record": lambda: tracers.Perf(WHY_EVENTS, events.BUFFER_KB, "-e", "cpu-clock/freq=99/", "--call-graph", "dwarf")}
    rows = []
    with postgres(programs) as pgbench:
        for script in "tpcb-like", "select-only":
            command = *pgbench, "-b", script, "-c", str(4 * os.cpu_count()), "-j", str(os.cpu_count()), "-T", str(PGBENCH_SECONDS)
            runs = {name: [] for name in makers}
            for _ in range(options.runs):
                # The first pays for a cold cache, or for the gigabytes that perf has just written.
                transactions(tracers.Untraced, command)
                for name, make in makers.items():
                    runs[name].append(transactions(make, command))
                tracers.OUTPUT.unlink()
                os.sync()
            rate = {name: median(rate for rate, _ in results) for name, results in runs.items()}
            rows += [(script, name, f"{rate[name]:.0f}", f"{1 - rate[name] / rate['untraced']:.1%}",
                      f"{median(r.cpu_ns for _, r in results) / 1e9 / PGBENCH_SECONDS:.1%}", events.describe_losses(r for _, r in results if r.events))
                     for name, results in runs.items()]
    tracers.print_table(["pgbench", "Recording", "Transactions/s", "Cost", "The recorder's share of a CPU", "Lost"], rows)


def discard(terminal):
    with contextlib.suppress(OSError):
        while os.read(terminal, 1 << 16):
            pass


def family(pid):
    children = "".join(open(path).read() for path in glob.glob(f"/proc/{pid}/task/*/children")).split()
    return [SimpleNamespace(pid=pid), *(member for child in children for member in family(int(child)))]


def idle_top():
    os.sync()
    terminal, device = pty.openpty()
    threading.Thread(target=discard, args=(terminal,), daemon=True).start()
    with subprocess.Popen(["setsid", "--ctty", "probesd", "--top"], stdin=device, stdout=device, env=os.environ | {"TERM": "xterm"}) as recorder:
        os.close(device)
        time.sleep(3)
        processes = family(recorder.pid)
        before = tracers.cpu_ns(processes)
        time.sleep(IDLE_SECONDS)
        share = (tracers.cpu_ns(processes) - before) / 1e9 / IDLE_SECONDS
        if len(processes) < 2 or recorder.poll() is not None:
            raise SystemExit("probesd --top did not keep running")
        os.write(terminal, b"q")
    tracers.print_table(["On an idle machine", "Share of a CPU"], [("probesd --top, with its viewer", f"{share:.2%}")])


def run(options):
    other_calls(options)
    database(options)
    idle_top()

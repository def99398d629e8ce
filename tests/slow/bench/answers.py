"""From a trace to an answer, beside trace_processor, at one size and at ten times that."""
import csv
import os
import pty
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import tracers

EXCHANGES = """
import os, socket, sys
marker = os.open(sys.argv[2], os.O_WRONLY)
with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()) as near:
    far = server.accept()[0]
    for _ in range(int(sys.argv[1])):
        os.write(marker, b"B|%d|exchange" % os.getpid())
        near.send(b"x"), far.recv(1), far.send(b"x"), near.recv(1)
        os.write(marker, b"E|%d" % os.getpid())
"""


def mix(size):
    """Scheduling, system calls, files, sockets, markers, interrupts, allocations and new processes."""
    each = size / len(os.sched_getaffinity(0))
    script = (f"load sched {each * 470000:.0f}; load syscalls {each * 590000:.0f}; load files {each * 14500:.0f}; "
              f'"$@" {size * 43000:.0f} {tracers.TRACEFS}/trace_marker; for i in $(seq {size * 1000:.0f}); do /bin/true; done; '
              f"dd if=/dev/zero of=written bs=4k count={size * 2000:.0f} oflag=direct status=none; rm -f written")
    presets = [word for name in ("sched", "syscalls", "io", "irq", "net", "memory") for word in ("--preset", name)]
    return *presets, "-e", "ftrace/print", "--profile", "--", "sh", "-c", script, "sh", sys.executable, "-c", EXCHANGES


def switches(size):
    return "--preset", "why", "--profile", "--", "load", "sched", f"{size * 3000000 / len(os.sched_getaffinity(0)):.0f}"


def totals(columns, source):
    return f"SELECT {columns}, count(*), sum(dur), max(dur) FROM {source} GROUP BY {columns}"


def sums(events, argument):
    return f"SELECT name, utid, sum(extract_arg(arg_set_id, '{argument}')) FROM ftrace_event WHERE name GLOB '{events}' GROUP BY 1, 2"


# The least that trace_processor must do for a like answer. No query works out percentiles or follows a chain of wakers.
COUNTS = "SELECT name, count(*) FROM ftrace_event GROUP BY name"
RUNNING = totals("utid", "sched")
WAITING = totals("utid", "thread_state WHERE state IN ('R', 'R+')")
BLOCKED = totals("utid, waker_utid", "thread_state WHERE state != 'Running'")
CALLS = totals("name", "slice WHERE name GLOB 'sys_*'")
STACKS = "SELECT callsite_id, count(*) FROM perf_sample GROUP BY 1"
QUERIES = {
    "mix": {
        "summary": (COUNTS, RUNNING, WAITING),
        "report syscalls": (CALLS,),
        "report files": (totals("track_id, name", "slice WHERE name IN ('sys_read', 'sys_write', 'sys_fsync')"),),
        "report disk": (sums("block_rq_*", "nr_sector"),),
        "report irq": (totals("name", "slice WHERE category = 'irq'"),),
        "report net": (sums("sock_*_length", "ret"),),
        "report memory": (sums("km*alloc*", "bytes_alloc"),),
        "report processes": (totals("upid", "sched JOIN thread USING (utid)"),),
        "report runqueue": (WAITING,),
        "report spans": (totals("name", "slice WHERE name NOT GLOB 'sys_*'"),),
        "report": (CALLS, RUNNING, WAITING, STACKS),
        "top": (CALLS, RUNNING, WAITING, STACKS),
        "diff": (CALLS, RUNNING, WAITING, STACKS),
        "why --comm load": (BLOCKED,),
        "dump": ("SELECT sum(length(to_ftrace(id))) FROM ftrace_event",),
    },
    "switches": {
        "summary": (COUNTS, RUNNING, WAITING),
        "report cpu": (STACKS,),
        "report waits": (BLOCKED,),
        "report runqueue": (WAITING,),
        "flame --format folded": (STACKS,),
        "why --comm load": (BLOCKED,),
        "why --comm load --whole": (BLOCKED,),
    },
}
RECORDINGS = {"mix": mix, "switches": switches}


def record(name, size):
    trace = Path(f"{name}-{size}.pftrace")
    subprocess.run(["probesd", "-o", trace, *RECORDINGS[name](size)], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return trace


def answer(command, trace):
    """Wall milliseconds, CPU milliseconds and peak MiB. `top` finds a key waiting, which it reads after its first picture."""
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"q\n")
    begin = time.monotonic()
    process = subprocess.Popen(["setsid", "--ctty", "time", "-f", "%M", "-o", "usage", "probesctl", *command.split(), *[trace] * (1 + (command == "diff"))],
                               env={**os.environ, "TERM": "vt100"}, stdin=terminal, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    wall_ms = (time.monotonic() - begin) * 1000
    process.returncode = os.waitstatus_to_exitcode(status)
    os.close(keyboard)
    os.close(terminal)
    if process.returncode:
        raise SystemExit(f"probesctl {command} ended with {process.returncode}")
    return wall_ms, (usage.ru_utime + usage.ru_stime) * 1000, int(Path("usage").read_text()) / 1024


def peer_answers(commands, trace):
    """The same three figures for each command. It loads the trace once, and that time is added to each command's queries.

    Its peak is that of the whole run, and its CPU time is shared out as its wall time is."""
    queries = list(dict.fromkeys(query for each in commands.values() for query in each))
    mark = "INSERT INTO marks VALUES (unixepoch('subsec'));\n"
    Path("queries.sql").write_text("CREATE TABLE marks (time);\n" + mark + "".join(
        f"CREATE TABLE answer{i} AS {query};\n{mark}" for i, query in enumerate(queries)) + "SELECT time FROM marks;\n")
    begin = time.time()
    output = subprocess.run(["time", "-f", "%e %U %S %M", "-o", "usage", tracers.PERFETTO_DIR / "trace_processor_shell", "-q", "queries.sql", trace],
                            check=True, text=True, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL).stdout
    wall, user, system, peak_kb = map(float, Path("usage").read_text().split())
    marks = [float(row["time"]) for row in csv.DictReader(output.strip().splitlines())]
    took = {query: end - start for query, start, end in zip(queries, marks, marks[1:])}
    seconds = {command: (marks[0] - begin + sum(took[query] for query in each)) * (1 + (command == "diff")) for command, each in commands.items()}
    return {command: (1000 * each, 1000 * each * (user + system) / wall, peak_kb / 1024) for command, each in seconds.items()}


def medians(runs):
    return {command: [median(figures) for figures in zip(*(run[command] for run in runs))] for command in runs[0]}


def rows_for(name, options):
    commands = QUERIES[name]
    traces = record(name, options.scale / 10), record(name, options.scale)
    counts = [tracers.count_events(trace)[0] for trace in traces]
    runs = [], [], []
    for _ in range(options.runs):
        for trace, results in zip(traces, runs):
            results.append({command: answer(command, trace) for command in commands})
        runs[2].append(peer_answers(commands, traces[1]) if tracers.PERFETTO_DIR else {})
    small, large, peer = map(medians, runs)
    for command in commands:
        beside = (f"{peer[command][0]:.0f}", f"{peer[command][2]:.0f}",
                  *(f"{peer[command][i] / large[command][i]:.1f}" for i in (0, 1))) if peer else [""] * 4
        yield (f"{name}, {counts[1] / 1e6:.1f} M ({counts[1] / counts[0]:.1f} x)", command, *(f"{figure:.0f}" for figure in large[command]),
               *(f"{large[command][i] / small[command][i]:.1f}" for i in (0, 2)), *beside)
    for trace in traces:
        trace.unlink()


def run(options):
    tracers.print_table(["Trace, events (growth)", "Command", "ms", "CPU ms", "MiB", "Growth of ms", "of MiB", "Peer's ms", "MiB",
                         "Times as fast", "By CPU"], [row for name in RECORDINGS for row in rows_for(name, options)])

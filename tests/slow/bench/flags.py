"""Each way of recording, on a load of one size and of ten times that."""
import contextlib
import os
import subprocess
from pathlib import Path

import events
import features
import profiles
import tracers

FORKS = events.stress("--fork 0 --fork-ops {}")


@contextlib.contextmanager
def cgroup():
    top = subprocess.check_output(["findmnt", "-fnt", "cgroup2", "-o", "target"], text=True).strip()
    group = Path(top, f"probesd-bench-{os.getpid()}")
    group.mkdir()
    try:
        yield group
    finally:
        group.rmdir()


def cases(group):
    """Flags, and a load with its rounds."""
    Path("join").write_text(f'echo $$ >{group}/cgroup.procs; exec "$@"')
    return [("--preset sched", FORKS, 1000),
            ("--profile", FORKS, 1000),
            ("--profile", "load syscalls {}", 1000000),
            ("--off-cpu", "load sched {}", 30000),
            ("--preset why", "load sched {}", 30000),
            ("--preset why", FORKS, 1000),
            ("--preset io", "load files {}", 2000),
            ("--preset memory", "load faults {}", 2000),
            ("--preset net", events.stress("--sock 0 --sock-ops {}"), 50),
            ("-F -s getppid", "load syscalls {}", 200000),
            ("-F -s getppid --print", "load syscalls {}", 20000),
            ("-F -s unlink -T", "load files {}", 1000),
            ("-F -u libc:syscall", "load syscalls {}", 5000),
            (f"--cgroup {group}", "sh join load sched {}", 30000)]


def measure(flags, load):
    tracers.OUTPUT.unlink(missing_ok=True)
    all_ms, _ = profiles.cpu_ms("probesd", *flags.split(), "-o", tracers.OUTPUT, "--", *profiles.MEASURED, *load.split())
    load_ms, peak_kb = profiles.read_load()
    return load_ms, all_ms - load_ms, peak_kb / 1024, tracers.count_events(tracers.OUTPUT)[1]


def run(options):
    with cgroup() as group:
        rows = [(flags.replace(str(group), "PATH"), load.replace(events.stress(), "").replace("sh join ", "").format(rounds),
                 *(f"{figure:.0f}" for scale in (1, 10)
                   for figure in features.medians(options.runs, lambda: measure(flags, load.format(rounds * scale)))))
                for flags, load, rounds in cases(group)]
    tracers.print_table(["Flags", "Load", "Its CPU ms", "The recorder's", "Peak MiB", "Lost", "10 times: CPU", "The recorder's", "Peak", "Lost"], rows)

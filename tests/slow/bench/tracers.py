"""The tracers under test, behind one interface: start, then stop for a Measurement."""
import contextlib
import json
import os
import re
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

TRACEFS = Path("/sys/kernel/tracing")
PERFETTO_DIR = os.environ.get("PERFETTO_DIR") and Path(os.environ["PERFETTO_DIR"]).resolve()
OUTPUT = Path("trace.out")
START_UP_SECONDS = 0.3
# Longer than any tracer keeps events before it writes them.
DRAIN_SECONDS = 1.2


@dataclass
class Measurement:
    cpu_ns: float = 0  # of all the tracer's processes
    producer_cpu_ns: float = 0
    peak_kb: int = 0
    size: int = 0
    events: int = 0  # as counted in the output
    lost: int = 0


def wait_until(condition, *processes):
    deadline = time.monotonic() + 30
    while not condition():
        if time.monotonic() > deadline or any(process.poll() is not None for process in processes):
            raise SystemExit(f"not ready: {[process.args for process in processes]}")
        time.sleep(0.005)


def peak_kb(process):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])


def cpu_ns(processes):
    """What they have used so far. The clock's id is that of clock_getcpuclockid."""
    return sum(time.clock_gettime_ns(~process.pid << 3 | 2) for process in processes)


def count_events(path):
    """Those that a trace holds, and those that it says were lost."""
    return [int(word) for word in subprocess.check_output(["count-events", path]).split()]


def print_table(header, rows):
    widths = [max(len(str(row[i])) for row in [header, *rows]) for i in range(len(header))]
    print()
    for row in [header, ["-" * width for width in widths], *rows]:
        print("| " + " | ".join(str(cell).ljust(width) for cell, width in zip(row, widths)) + " |", flush=True)


class Tracer:
    """Its processes are stopped in the reverse of the order in which they were spawned."""

    def __init__(self):
        self.processes = []
        self.start_ns = {}
        self.end_ns = {}
        OUTPUT.unlink(missing_ok=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def spawn(self, *command, **options):
        self.processes.append(subprocess.Popen([str(word) for word in command], text=True, **options))
        return self.processes[-1]

    def read_cpu(self):
        return {process: cpu_ns([process]) for process in self.processes}

    @contextlib.contextmanager
    def under_load(self):
        """Leaves start-up and stopping out of the CPU time."""
        time.sleep(START_UP_SECONDS if self.processes else 0)
        self.start_ns = self.read_cpu()
        yield
        time.sleep(DRAIN_SECONDS if self.processes else 0)
        self.end_ns = self.read_cpu()

    def count(self):
        return count_events(OUTPUT)

    def stop(self):
        result = Measurement(peak_kb=sum(map(peak_kb, self.processes)))
        for process in reversed(self.processes):
            os.kill(process.pid, signal.SIGTERM)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode not in (0, -signal.SIGTERM):
                raise SystemExit(f"{process.args[0]} ended with {process.returncode}")
            process.cpu_ns = self.end_ns.get(process, (usage.ru_utime + usage.ru_stime) * 1e9) - self.start_ns.get(process, 0)
            result.cpu_ns += process.cpu_ns
        result.events, result.lost = self.count()
        result.size = OUTPUT.stat().st_size if OUTPUT.exists() else 0
        return result


class Untraced(Tracer):
    def count(self):
        return 0, 0


class ReadOnly(Tracer):
    def __init__(self, events, buffer_kb, call="readv"):
        super().__init__()
        self.reader = self.spawn("read-only", call, buffer_kb, OUTPUT, *(e.replace("/", ":") for e in events),
                                 stdout=subprocess.PIPE)
        wait_until(OUTPUT.exists, self.reader)

    def count(self):
        return map(int, self.reader.stdout.read().split())


class Probesd(Tracer):
    def __init__(self, *arguments):
        super().__init__()
        wait_until(OUTPUT.exists, self.spawn("probesd", "-o", OUTPUT, *arguments))

    @classmethod
    def with_config(cls, config):
        Path("config.json").write_text(json.dumps(config))
        return cls("-c", "config.json")


class Perf(Tracer):
    def __init__(self, events, buffer_kb, *more):
        super().__init__()
        control, commands = os.pipe()
        answers, acknowledgement = os.pipe()
        self.spawn("perf", "record", "-q", "-a", "-B", "-N", "-m", f"{buffer_kb}K", "-o", OUTPUT, "-D", "-1",
                   f"--control=fd:{control},{acknowledgement}", "-e", ",".join(e.replace("/", ":") for e in events), *more,
                   pass_fds=(control, acknowledgement), stderr=subprocess.DEVNULL)
        os.close(acknowledgement)
        os.write(commands, b"enable\n")
        os.read(answers, 16)
        self.descriptors = control, commands, answers

    def count(self):
        for descriptor in self.descriptors:
            os.close(descriptor)
        stats = subprocess.check_output(["perf", "report", "--stats", "-i", OUTPUT], text=True, stderr=subprocess.DEVNULL)
        return int(re.search(r"SAMPLE events:\s*(\d+)", stats)[1]), None


class PerfettoServices(Tracer):
    """traced and traced_probes, on sockets and a tracefs instance of their own."""

    def __init__(self):
        super().__init__()
        self.instance = TRACEFS / "instances" / f"perfetto-bench-{os.getpid()}"
        self.instance.mkdir()
        sockets = {f"PERFETTO_{side}_SOCK_NAME": f"@bench-{os.getpid()}-{side}" for side in ("PRODUCER", "CONSUMER")}
        self.options = {"env": {**os.environ, **sockets}, "stderr": subprocess.DEVNULL}
        self.spawn(PERFETTO_DIR / "traced", **self.options)
        self.producer = self.spawn(*self.producer_command(), **self.options)
        wait_until(lambda: b"linux.ftrace" in subprocess.run([PERFETTO_DIR / "perfetto", "--query"], stdout=subprocess.PIPE,
                                                             **self.options).stdout, *self.processes)

    def producer_command(self):
        return PERFETTO_DIR / "traced_probes",

    def instance_setting(self):
        return f'instance_name: "{self.instance.name}"'

    def ftrace_source(self, events, buffer_kb, more=""):
        listed = " ".join(f'ftrace_events: "{event}"' for event in events)
        return f'name: "linux.ftrace" ftrace_config {{ {listed} buffer_size_kb: {buffer_kb} {self.instance_setting()} {more} }}'

    def client(self, source, settings=""):
        """The command line of a session that streams to the output."""
        Path("config.txt").write_text(f"buffers {{ size_kb: 131072 }} write_into_file: true file_write_period_ms: 500 "
                                      f"{settings} data_sources {{ config {{ {source} }} }}")
        return PERFETTO_DIR / "perfetto", "--txt", "-c", "config.txt", "-o", OUTPUT

    def stop(self):
        result = super().stop()
        self.instance.rmdir()
        return result


class Perfetto(PerfettoServices):
    """One session. What the services spent before it does not count."""

    def __init__(self, describe_source):
        super().__init__()
        self.start_ns = self.read_cpu()
        started, notification = os.pipe()
        self.spawn(*self.client(describe_source(self)), "--notify-fd", notification, pass_fds=(notification,), **self.options)
        os.close(notification)
        os.read(started, 1)
        os.close(started)

    @classmethod
    def for_events(cls, events, buffer_kb):
        session = cls(lambda services: services.ftrace_source(events, buffer_kb))
        if "ftrace/print" in events:
            (session.instance / "options/copy_trace_marker").write_text("1")
        return session

    def stop(self):
        result = super().stop()
        result.producer_cpu_ns = self.producer.cpu_ns
        return result


class PerfettoWithProbesd(Perfetto):
    def producer_command(self):
        return "probesd", "--traced"

    def instance_setting(self):
        return ""

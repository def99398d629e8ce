#!/usr/bin/python3 -B
"""The recorder around the kernel's events: signals, -P, rotation and --print."""

import os
import re
import resource
import signal
import subprocess
import sys
import time
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(os.environ["PROBESD_SOURCE_DIR"], "tests/fast/commands")))
from recorder_case import BINDIR, Case, DaemonCase, read, wait_until, write_session

TRACEFS = Path("/sys/kernel/tracing")
SKIPPED = 77
CALLS = 150000
# The thread is gone before most of the files with its calls are written.
CALLER = f"""
import os, threading, time
def call():
    time.sleep(1)
    for _ in range({CALLS}):
        os.getpgid(0)
thread = threading.Thread(target=call)
thread.start()
thread.join()
print(os.getpid())
"""


def count_calls(text):
    return text.count("getpgid")


class BothPrograms:
    session = []

    def test_pid_filter_ends_with_the_last_child(self):
        parent = self.spawn(["sh", "-c", "read -r _; exec 3<&0; (read -r _ <&3; exec sync -f .) >&- 2>&- &"],
                            stdin=subprocess.PIPE)
        recorder = self.start("-P", str(parent.pid), "-s", "syncfs", "-o", "out")
        wait_until(Path("out").exists)
        print(file=parent.stdin, flush=True)
        parent.wait()
        with self.assertRaises(subprocess.TimeoutExpired):
            recorder.wait(1)
        parent.stdin.close()
        self.assertIn("every process that -P follows has ended", self.finish(recorder)[1])
        self.assertIn("syncfs", read("dump", "out"))

    def test_rotated_files_keep_their_size_and_know_their_threads(self):
        pid, _ = self.finish(self.start("-F", "-s", "getpgid", "--rotate-size", "500K", "--fail-on-loss",
                                        "-o", "out", "--", sys.executable, "-c", CALLER))
        files = sorted(Path().glob("out-*"))
        self.assertGreater(len(files), 3)
        for file in files[:-1]:
            self.assertAlmostEqual(file.stat().st_size, 512000, delta=51200)
        calls = [count_calls(read("dump", file)) for file in files]
        self.assertGreaterEqual(sum(calls), CALLS)
        self.assertEqual([count_calls(read("dump", "-P", pid.strip(), file)) for file in files], calls)

    def test_print_leaves_out_its_own_events(self):
        recorder = self.start("-s", "write", "--print", "--", "sh", "-c", "echo >&2; exec cat", stdin=subprocess.PIPE)
        self.assertTrue(any(re.search(r"\bsh-\d+ .*write", line) for line in recorder.stdout))
        tasks = Path(f"/proc/{recorder.pid}/task")
        own = {task.name for task in tasks.iterdir()} | set((tasks / str(recorder.pid) / "children").read_text().split())
        time.sleep(0.5)
        writers = set(re.findall(r"^.*?-(\d+) .*write", self.finish(recorder)[0], re.M))
        self.assertEqual(writers & own, set())

    def test_stuck_terminal_costs_the_file_nothing(self):
        recorder = self.start("-F", "-s", "getpgid", "--print", "--fail-on-loss", "-o", "out", "--",
                              "sh", "-c", '"$@" >pid', "sh", sys.executable, "-c", CALLER)
        wait_until(lambda: Path("pid").exists() and Path("pid").read_text())
        wait_until(lambda: not any(TRACEFS.glob(f"instances/probesd_{recorder.pid}_*")))
        shown = count_calls(self.finish(recorder)[0])
        self.assertGreaterEqual(shown, CALLS)
        self.assertEqual(count_calls(read("dump", "out")), shown)


class Alone(BothPrograms, Case):
    def test_no_signal_leaves_an_instance(self):
        for number in signal.SIGQUIT, signal.SIGXCPU, signal.SIGRTMIN, signal.SIGSYS:
            recorder = self.start("-e", "signal_generate", "-o", number.name)
            wait_until(Path(number.name).exists)
            self.assertTrue(any(TRACEFS.glob(f"instances/probesd_{recorder.pid}_*")))
            recorder.send_signal(number)
            self.finish(recorder, 128 + number)
            self.assertFalse(any(TRACEFS.glob(f"instances/probesd_{recorder.pid}_*")))

    def test_the_spans_of_an_installed_example_are_reported_and_explained(self):
        prefix = BINDIR.parent
        subprocess.run(["cc", "-shared", "-fPIC", "-I", prefix / "include", "-o", "plugins/spans.so",
                        prefix / "share/doc/probesd/examples/spans.c"], check=True)
        write_session(name="example.spans", sample_period_ms=10)
        recorder = self.start("-c", "session.json", "--preset", "sched", "-t", "300ms", "-o", "out")
        self.finish(recorder)
        self.assertRegex(read("report", "spans", "out"), r"\bnap\b")
        self.assertRegex(read("why", "--span", "nap", "out"), rf"(?s)probesd-{recorder.pid}\b.*\bnap\b|\bnap\b.*probesd-{recorder.pid}\b")


class ThroughTheDaemon(BothPrograms, DaemonCase):
    pass


if __name__ == "__main__":
    if not os.access(TRACEFS / "instances", os.W_OK):
        print("SKIP: recording needs root and tracefs")
        sys.exit(SKIPPED)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    unittest.main()

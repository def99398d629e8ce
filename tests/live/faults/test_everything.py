#!/usr/bin/python3 -B
"""The faults, in a session that has samples, blocks, spans and probed calls at once, and in what reads its stream."""

import json
import os
import re
import resource
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(os.environ["PROBESD_SOURCE_DIR"], "tests/fast/commands")))
from recorder_case import BINDIR, BUILD, PROBESD, TIMEOUT_S, Case, DaemonCase, wait_until

TRACEFS = Path("/sys/kernel/tracing")
IS_SANITIZED = any(runtime in (BINDIR / "probesd").read_bytes() for runtime in (b"__asan_init", b"__tsan_init"))
IS_LONG = bool(os.environ.get("PROBESD_LONG_TESTS"))
SHORT_RUN_TRIALS = 8
NO_SPACE = "No space left on device"
# It opens files, each within a probed call, and sleeps now and then. With an argument it soon ends.
LOAD = """
#include <fcntl.h>
#include <unistd.h>
__attribute__((noinline)) void work(void) { close(open("/dev/null", O_RDONLY)); }
int main(int argc, char **argv) { for (long i = 1; argc == 1 || i < 200; i++) i % 20 ? work() : (void)usleep(100); }
"""
SPAN = {"name": "file", "begin": [{"event": "syscalls/sys_exit_openat", "key": "common_pid"}],
        "end": [{"event": "syscalls/sys_enter_close", "key": "common_pid"}]}
READINGS = ["report"], ["why", "--span", "work"], ["flame", "--format", "folded"], ["flame", "--off-cpu", "-o", "-"], ["diff", "out"]


def tracefs_state():
    return sorted(TRACEFS.glob("instances/*")), (TRACEFS / "uprobe_events").read_text()


def failing(allocation):
    return os.environ | {"LD_PRELOAD": str(BUILD / "tests/live/faults/.libs/failing_allocator.so"), "FAILING_ALLOCATION": str(allocation)}


def spread(count):
    return range(count, 0, -1 if IS_LONG else -(count // SHORT_RUN_TRIALS))


class Everything:
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.load = f"{folder.name}/load"
        subprocess.run(["cc", "-xc", "-o", cls.load, "-"], input=LOAD, text=True, check=True)
        cls.session = ["-c", "session.json", "--sample-rate", "999", "--off-cpu", "-e", "sched_switch,sched_waking", "-u", f"{cls.load}:work"]

    def setUp(self):
        before = tracefs_state()
        self.addCleanup(lambda: self.assertEqual(tracefs_state(), before))
        super().setUp()
        source = {"config": {"name": "linux.ftrace", "ftrace_config": {"spans": [SPAN]}}}
        Path("session.json").write_text(json.dumps({"data_sources": [source], "flush_period_ms": 100, "data_source_stop_timeout_ms": self.stop_ms}))

    @property
    def stop_ms(self):
        return 500 if "holds_up_no_stop" in self.id() else 30000

    def follow_load(self, *arguments, **options):
        self.worker = self.spawn([self.load])
        return self.start("-P", str(self.worker.pid), *arguments, **options)

    def read(self, *arguments, **options):
        return subprocess.run([BINDIR / "probesctl", *arguments], timeout=TIMEOUT_S,
                              **({"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options))

    def has_everything(self, path):
        return (all(re.search(rf"\b{name}\b", self.read("report", "spans", path).stdout) for name in ("work", "file"))
                and "usleep" in self.read("flame", "--off-cpu", "--format", "folded", path).stdout)

    def assert_opens(self, path):
        """A trace that is cut may lack what a command needs, but none may crash on it."""
        self.assertEqual(self.read("summary", path).returncode, 0)
        for words in READINGS:
            self.assertIn(self.read(*words, path).returncode, (0, 1, 2), words)

    def test_a_disk_that_fills(self):
        os.mkdir("disk")
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", "disk"], check=True)
        self.addCleanup(subprocess.run, ["umount", "--lazy", os.path.abspath("disk")], check=True)
        self.assertIn(NO_SPACE, self.finish(self.follow_load("-o", "disk/out"), 1)[1])
        os.symlink("disk/out", "out")
        self.assert_opens("out")
        self.assertIsNone(self.worker.poll())

    def test_a_stream_that_closes(self):
        recorder = self.follow_load("-o", "-")
        Path("out").write_bytes(recorder.stdout.buffer.read(500000))
        recorder.stdout.close()
        self.assertIn("Broken pipe", self.finish(recorder, 1)[1])
        self.assert_opens("out")

    def test_a_blocked_stream_holds_up_no_stop(self):
        recorder = self.follow_load("-o", "-", "-t", "1s")
        self.assertEqual(recorder.wait(TIMEOUT_S), 1)
        Path("out").write_bytes(recorder.stdout.buffer.read())
        self.assertIn("the rest is lost", recorder.stderr.read())
        self.assert_opens("out")

    def test_the_end_of_what_prints_ends_the_recording(self):
        recorder = self.follow_load("--print")
        self.assertTrue(any("work" in line for line in recorder.stdout))
        recorder.stdout.close()
        self.finish(recorder)

    def test_a_terminal_that_hangs_up_under_top(self):
        master, terminal = os.openpty()
        with open(master, "rb", buffering=0) as screen:
            recorder = self.spawn(["setsid", "--ctty", *self.record, *self.session, "--top", "-o", "out"],
                                  stdin=terminal, stdout=terminal, env=os.environ | {"TERM": "xterm"})
            os.close(terminal)
            screen.read(1)
            wait_until(Path("out").exists)
        recorder.communicate(timeout=TIMEOUT_S)
        self.assertFalse(json.loads(self.read("summary", "--json", "out").stdout)["is_cut"])


class Alone(Everything, Case):
    def test_a_kill_leaves_a_file_that_opens_and_a_program_that_runs(self):
        recorder = self.follow_load("-o", "out", "--print", stdout=subprocess.DEVNULL)
        wait_until(lambda: self.has_everything("out"))
        recorder.kill()
        # Its standard error ends when the process that prints has ended too.
        self.finish(recorder, -signal.SIGKILL)
        self.finish(self.spawn([*PROBESD, "--reset"]))
        self.assertTrue(self.has_everything("out"))
        self.assertIsNone(self.worker.poll())

    def test_a_full_disk_under_a_reading_command(self):
        self.run_recorder("-o", "out", "-F", "--", self.load, "briefly")
        with open("/dev/full", "w") as full:
            for words in ["dump"], ["report"], ["why", "--span", "work"], ["flame", "--off-cpu", "-o", "-"], ["diff", "--json", "out"]:
                run = self.read(*words, "out", stdout=full)
                self.assertEqual((run.returncode, NO_SPACE in run.stderr), (1, True), run.stderr)

    def need_allocator(self):
        if IS_SANITIZED:
            print("SKIP: failing allocations: a sanitizer has its own allocator")
            self.skipTest("sanitizer")

    def assert_is_whole_or_blames_memory(self, status, errors):
        # pthread_create says EAGAIN.
        self.assertTrue(status == 0 and self.has_everything("out") or status in (0, 1, 2) and re.search("memory|temporarily|cannot start a thread", errors), (status, errors))

    def count_allocations(self, errors):
        return int(re.search(r"set up with (\d+) allocations", errors)[1])

    def test_an_allocation_that_fails_in_the_set_up(self):
        def record(allocation):
            Path("out").unlink(missing_ok=True)
            recorder = self.start("-o", "out", "-b", "256", "-F", "--", self.load, "briefly", env=failing(allocation))
            return recorder.communicate(timeout=TIMEOUT_S)[1], recorder.returncode

        self.need_allocator()
        before = tracefs_state()
        for allocation in spread(self.count_allocations(record(0)[0])):
            errors, status = record(allocation)
            with self.subTest(allocation):
                self.assertEqual(tracefs_state(), before)
                self.assert_is_whole_or_blames_memory(status, errors)

    def test_a_cap_on_memory(self):
        self.need_allocator()
        before = tracefs_state()
        for cap_mib in range(28, 160, 2 if IS_LONG else 24):
            Path("out").unlink(missing_ok=True)
            # Each further arena of malloc's reserves 64 MiB that it does not use.
            recorder = self.spawn(["prlimit", f"--as={cap_mib << 20}", *self.record, *self.session, "-o", "out", "-b", "256", "-F", "--", self.load, "briefly"],
                                  env=os.environ | {"MALLOC_ARENA_MAX": "1"})
            errors = recorder.communicate(timeout=TIMEOUT_S)[1]
            with self.subTest(cap_mib):
                self.assert_is_whole_or_blames_memory(recorder.returncode, errors)
                self.assertEqual(tracefs_state(), before)

    def test_an_allocation_that_fails_in_a_reading_command(self):
        self.need_allocator()
        self.run_recorder("-o", "out", "-F", "--", self.load, "briefly")
        for words in *READINGS, ["report", "--json"], ["dump"]:
            sound = self.read(*words, "out", env=failing(0))
            for allocation in spread(self.count_allocations(sound.stderr)):
                run = self.read(*words, "out", env=failing(allocation))
                with self.subTest(words=words, allocation=allocation):
                    self.assertTrue((run.returncode, run.stdout) == (sound.returncode, sound.stdout)
                                    or run.returncode in (1, 2) and "memory" in run.stderr, (run.returncode, run.stderr))


class ThroughTheDaemon(Everything, DaemonCase):
    def test_a_killed_client_leaves_a_whole_file_and_no_event(self):
        descriptors = Path(f"/proc/{self.daemon.pid}/fd")
        client = self.follow_load("-o", "out", "--name", "killed")
        wait_until(lambda: self.has_everything("out"))
        client.kill()
        wait_until(lambda: "killed" not in self.control("sessions")[0])
        wait_until(lambda: "perf_event" not in subprocess.run(["ls", "-l", descriptors], capture_output=True, text=True).stdout)
        self.assertFalse(json.loads(self.read("summary", "--json", "out").stdout)["is_cut"])


if __name__ == "__main__":
    if not os.access(TRACEFS / "uprobe_events", os.W_OK):
        print("SKIP: recording needs root, and tracefs with uprobes")
        sys.exit(77)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    unittest.main()

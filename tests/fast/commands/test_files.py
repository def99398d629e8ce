#!/usr/bin/python3 -B
"""No file is lost, and no request for a snapshot."""

import os
import signal
import unittest
from pathlib import Path

from recorder_case import PROBESCTL, Case, DaemonCase, read, wait_until, write_session

OUT = Path("out")
RING = ["--ring", "1M"]


def triggered(mode="CLONE_SNAPSHOT", **trigger):
    return {"buffers": [{"size_kb": 1024}],
            "trigger_config": {"trigger_mode": mode, "triggers": [{"name": "go"} | trigger]}}


class BothPrograms:
    def make_earlier_trace(self):
        write_session(track="earlier")
        self.run_recorder("-t", "1ms", "-o", OUT)
        write_session(track="later")
        return OUT.read_bytes()

    def start_with_command(self, *arguments):
        """Returns once the session is recording, even if no file shows that."""
        process = self.start(*arguments, "--", "sh", "-c", "echo ready; exec cat", stdin=-1)
        self.assertEqual(process.stdout.readline(), "ready\n")
        return process

    def test_other_files_need_force(self):
        for content in b"text", b"\n", b"\n" * 5000, b"\n\x02hi", b"\n#include <stdio.h>\n" * 100, bytes(99):
            with self.subTest(content=content[:20]):
                OUT.write_bytes(content)
                self.assertIn("not a trace", self.run_recorder("-t", "1ms", "-o", OUT, status=1))
                self.assertIn("not a trace", self.run_recorder("--dry-run", "-o", OUT, status=1))
                self.assertEqual(OUT.read_bytes(), content)
        self.run_recorder("-t", "1ms", "-o", OUT, "--force")
        self.assertIn("start", read("dump", OUT))

    def test_descriptor_of_another_file_is_not_truncated(self):
        OUT.write_text("text")
        with open(OUT, "a") as file:
            self.finish(self.start("-t", "1ms", "-o", f"/dev/fd/{file.fileno()}", pass_fds=[file.fileno()]), 1)
        self.assertEqual(OUT.read_text(), "text")

    def test_traces_are_replaced_even_if_cut_or_compressed(self):
        OUT.write_bytes(self.make_earlier_trace()[:-3])
        self.run_recorder("-t", "1ms", "-o", OUT, "-z", "zstd")
        self.assertIn("later", read("dump", OUT))
        self.make_earlier_trace()
        self.assertIn("earlier", read("dump", OUT))

    def test_file_of_a_running_session_is_refused(self):
        for arguments in [], RING, RING:
            first = self.start_with_command("-o", OUT, *arguments)
            self.assertIn("a running session", self.run_recorder("-t", "1ms", "-o", OUT, "--force", status=1))
            self.finish(first)
            self.assertIn("start", read("dump", OUT))

    def test_rotated_file_of_a_running_session_is_refused(self):
        first = self.start_with_command("-o", OUT, "--rotate-size", "1M")
        self.assertIn("a running session", self.run_recorder("-t", "1ms", "-o", "out-0001.pftrace", status=1))
        self.finish(first)

    def test_default_names_are_claimed_once(self):
        for process in [self.start("-t", "50ms") for _ in range(6)]:
            self.finish(process)
        self.assertEqual(len(list(Path().glob("trace*.pftrace"))), 6)

    def test_earlier_trace_stays_until_a_ring_is_written(self):
        earlier = self.make_earlier_trace()
        process = self.start_with_command("-o", OUT, *RING)
        self.assertEqual(OUT.read_bytes(), earlier)
        self.finish(process)
        self.assertIn("later", read("dump", OUT))
        self.assertEqual(OUT.stat().st_mode & 0o777, 0o600)

    def test_earlier_trace_gives_way_to_a_stream_with_content(self):
        self.make_earlier_trace()
        process = self.start("-o", OUT)
        wait_until(lambda: b"later" in OUT.read_bytes())
        self.stop(process)

    def test_earlier_trace_outlasts_a_session_that_never_starts(self):
        earlier = self.make_earlier_trace()
        write_session(triggered("START_TRACING"))
        self.assertIn("out is left as it was", self.run_recorder("-o", OUT, "--", "true"))
        self.run_recorder("-o", OUT, "--", "./missing", status=127)
        self.assertEqual(OUT.read_bytes(), earlier)

    def test_file_that_takes_the_name_meanwhile_is_kept(self):
        self.make_earlier_trace()
        err = self.run_recorder("-o", OUT, *RING, "--", "sh", "-c", "rm out; echo text >out", status=1)
        self.assertIn("The trace is in out-2.pftrace", err)
        self.assertEqual(OUT.read_text(), "text\n")
        self.assertIn("later", read("dump", "out-2.pftrace"))

    def test_sigusr1_during_a_snapshot_gives_another(self):
        write_session({"flush_timeout_ms": 300}, flush="NEVER")
        process = self.start_with_command("-o", OUT, *RING)
        status = Path(f"/proc/{process.pid}/status")
        for _ in range(3):
            process.send_signal(signal.SIGUSR1)
            wait_until(lambda: "ShdPnd:\t0000000000000000" in status.read_text())
        self.assertEqual(self.finish(process)[0].split(), [f"out-000{n}.pftrace" for n in (1, 2, 3)])

    def test_triggered_snapshot_comes_with_the_command_that_explains_it(self):
        os.mkdir("my traces")
        write_session(triggered())
        process = self.start_with_command("-o", "my traces/t")
        process.send_signal(signal.SIGUSR1)
        self.assertEqual(process.stdout.readline(), "my traces/t-0001.pftrace\n")
        self.assertIn("probesctl why 'my traces/t-0001.pftrace'", self.finish(process)[1])


class Alone(BothPrograms, Case):
    def test_killed_ring_leaves_the_earlier_trace(self):
        earlier = self.make_earlier_trace()
        process = self.start_with_command("-o", OUT, *RING)
        process.kill()
        self.finish(process, -signal.SIGKILL)
        self.assertEqual(OUT.read_bytes(), earlier)


class ThroughTheDaemon(BothPrograms, DaemonCase):
    def test_detached_ring_replaces_the_earlier_trace_at_its_end(self):
        earlier = self.make_earlier_trace()
        self.run_recorder("-o", OUT, *RING, "--name", "ring", "--detach")
        self.assertIn("a running session", self.control("snapshot", "ring", "-o", OUT, status=1)[1])
        self.assertEqual(OUT.read_bytes(), earlier)
        self.control("stop", "ring")
        self.assertIn("later", read("dump", OUT))

    def test_snapshot_replaces_only_a_trace(self):
        self.run_recorder("-o", "ring", *RING, "--name", "ring", "--detach")
        OUT.write_text("text")
        self.assertIn("not a trace", self.control("snapshot", "ring", "-o", OUT, status=1)[1])
        with open("ring", "ab") as file:
            self.finish(self.spawn([*PROBESCTL, "snapshot", "ring", "-o", "-"], stdout=file), 1)
        self.control("snapshot", "ring", "-o", OUT, "--force")
        self.assertIn("start", read("dump", OUT))

    def test_daily_limit_counts_across_sessions(self):
        write_session(triggered(max_per_24_h=1))
        for name in "ab":
            self.run_recorder("-o", name, "--name", name, "--detach")
        self.control("trigger", "go")
        self.control("stop", "--all")
        self.run_recorder("-o", "c", "--name", "c", "--detach")
        self.assertIn("max_per_24_h", self.control("trigger", "go", "c")[1])
        self.control("stop", "c")
        self.assertEqual(sorted(map(str, Path().glob("*.pftrace"))), ["a-0001.pftrace", "b-0001.pftrace"])


if __name__ == "__main__":
    unittest.main()

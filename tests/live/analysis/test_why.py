#!/usr/bin/python3 -B
"""why must name each program's planted cause first, while bystanders keep the CPUs busy."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

from recording_case import PROGRAMS, RecordingCase, main

MS = 1_000_000
RECORDINGS = 3
WHY = "--preset", "why", "--", "nice", "-n", "-15"
WORKER = "--comm", "worker", "t"
STATES = ("running_ns", "runnable_ns", "blocked_ns", "unknown_ns")


class PlantedCauses(RecordingCase):
    def start_bystanders(self):
        shutil.copy("/bin/sh", "bystander")
        for script in ("while :; do :; done", "while :; do sleep 0.003; done"):
            self.spawn("./bystander", "-c", script)

    def assert_explains(self, recording, question, pattern):
        """Other work on the machine can cause a worse stall than the planted one, so a miss is recorded again.
        Without a question, it asks the one that the recorder printed."""
        for _ in range(RECORDINGS):
            told = self.record(*recording)
            text = self.probesctl("why", *(question or [told.split("probesctl why ")[1].split()[0]]))
            if re.search(pattern, text):
                return text
            print(f"{self.id()} missed:\n{text}")
        self.fail(f"none of {RECORDINGS} recordings was explained as {pattern}")

    def assert_adds_up(self, explanation):
        self.assertEqual(sum(explanation[state] for state in STATES), explanation["duration_ns"])
        for state in STATES:
            parts = [part["duration_ns"] for part in explanation["parts"] if state.startswith(part["state"])]
            self.assertEqual(sum(parts), explanation[state])
        for part in explanation["parts"]:
            if part["meanwhile"]:
                self.assertEqual(part["meanwhile"]["duration_ns"], part["duration_ns"])
                self.assert_adds_up(part["meanwhile"])

    def assert_cause(self, command, pattern):
        self.start_bystanders()
        text = self.assert_explains((*WHY, *command), WORKER, pattern)
        self.assertLessEqual(len(text.splitlines()), 24, text)
        answer = json.loads(self.probesctl("why", "--json", "--comm", "worker", "t"))
        self.assert_adds_up(answer)
        return answer

    def test_lock_held_across_a_sleep(self):
        answer = self.assert_cause(
            [self.build("lock.c")],
            r"^worker waited \S+ ms in handle_request for janitor, which slept \S+ ms in refresh_cache\.\n")
        self.assertNotIn("bystander", json.dumps(answer))
        self.assertEqual(answer["root"]["cause"], "timer")
        self.assertGreater(answer["blocked_ns"], 100 * MS)

    def test_condition_variable(self):
        self.assert_cause([self.build("condition.cc")], r"^worker waited .* in await_result.* for solver, which "
                          r"(computed .* in model::solve|waited .* for a CPU)")

    def test_chain_of_pipes(self):
        self.assert_cause([self.build("pipes.c")], r"^worker .* filter.* parser.* source, which slept .* in fetch_record")

    def test_slow_loopback_peer(self):
        self.assert_cause([self.build("peer.c")], r"^worker .* in call_server on the network for server, which slept .* in look_up")

    def test_fsync_behind_a_writer(self):
        self.assert_cause([self.build("fsync.c")], r"^worker waited .* in commit_log .*writer")

    def test_major_faults(self):
        self.assert_cause([self.build("faults.c")], r"^worker waited .* in scan_index for major page faults")

    def test_priority_inversion(self):
        self.assert_cause([self.build("inversion.c")], r"^worker waited .* in update_table for logger, which waited .* "
                          r"for a CPU behind encoder, which computed .* in encode_video")

    def test_cpu_hog(self):
        self.assert_cause([self.build("hog.c")], r"^worker waited .* for a CPU behind hog, which computed .* in mine_coins")

    def test_own_computing(self):
        self.assert_cause([self.build("slow_call.c")], r"^worker computed .* in rebuild_index")

    def test_file_lock_in_python(self):
        self.assert_cause([sys.executable, PROGRAMS / "file_lock.py"], r"^worker waited .* for backup, which slept")

    def test_full_pipe_in_go(self):
        self.assert_cause([self.build("full_pipe.go")], r"^worker waited .* in main.emit for archiver, which "
                          r"(computed .* in main.compact|waited .* for a CPU)")

    def make_quota(self):
        for line in Path("/proc/self/mounts").read_text().splitlines():
            _, place, kind, options, *_ = line.split()
            is_first_version = kind == "cgroup" and "cpu" in options.split(",")
            if is_first_version or kind == "cgroup2" and "cpu" in Path(place, "cgroup.subtree_control").read_text().split():
                group = Path(place, f"probesd-test-{os.getpid()}")
                group.mkdir()
                self.addCleanup(group.rmdir)
                (group / ("cpu.cfs_quota_us" if is_first_version else "cpu.max")).write_text("10000")
                return group / "cgroup.procs"
        print("SKIP: this machine has no cpu controller for cgroups")
        self.skipTest("no cpu controller")

    def test_cgroup_throttling(self):
        self.assert_cause([self.build("quota.c"), self.make_quota()], r"^worker was throttled")

    def test_serial_step_in_a_build(self):
        for name in ("codegen", "linker", "unrelated"):
            shutil.copy("/bin/sleep", name)
        self.start_bystanders()
        text = self.assert_explains((*WHY, "env", "MAKEFLAGS=", "make", "-sj4", "-f", PROGRAMS / "build.mk"),
                                    ("--whole", "--comm", "make", "t"), r"(?s)^make took [^\n]* codegen slept .*codegen.*linker")
        self.assertNotIn("unrelated", text)
        answer = json.loads(self.probesctl("why", "--whole", "--json", "--comm", "make", "t"))
        self.assertEqual(sum(step["duration_ns"] for step in answer["critical_path"]), answer["duration_ns"])

    def test_without_stacks_it_names_threads_and_the_flag(self):
        self.assert_explains(("--", self.build("peer.c")), WORKER, r"(?s)^worker waited .*--preset why")
        self.assert_explains(("--", self.build("inversion.c")), WORKER, r"^worker waited .* for logger, .* behind encoder")

    def test_a_named_span(self):
        program = self.build("lock.c")
        self.assert_explains(("-u", f"{program}:handle_request", *WHY, program), ("--span", "handle_request", "t"),
                             r"^worker waited .* for janitor.*\n\nThe longest span handle_request")

    def test_a_snapshot_is_explained_at_its_trigger(self):
        command = "sh", "-c", f"{self.build('hog.c')}; sleep 0.3"
        self.assert_explains(("--preset", "stall", "--threshold", "120ms", "--", *command), None,
                             r"(?s)^\S+ waited .* behind hog.*fired the trigger stall")


if __name__ == "__main__":
    main()

#!/usr/bin/python3 -B
"""A plugin's accidents are contained and named, and sources that we lack are refused."""

import resource
import signal
import unittest
from pathlib import Path

from recorder_case import Case, DaemonCase, read, write_session

FATAL = [("exit", 1, "called exit()"), ("overflow_on_thread", 128 + signal.SIGSEGV, "crashed")]


def misbehave(fault):
    write_session({"flush_timeout_ms": 1, "data_source_stop_timeout_ms": 1000},
                  name="test.misbehaving", fault=fault, sample_period_ms=10)


class BothPrograms:
    def test_oversized_packet_is_no_slow_output(self):
        misbehave("oversized")
        err = self.run_recorder("-o", "out", "-t", "200ms")
        self.assertRegex(err, r"test.misbehaving: lost \d+ events: packet over the size limit")
        self.assertNotIn("output buffer", err)

    def test_sources_that_we_lack_are_refused_with_a_way_forward(self):
        for name, advice in [("track_event", "--traced"), ("android.heapprofd", "--traced"),
                             ("android.log", "linux.kmsg"), ("android.power", "remove it")]:
            Path("session.json").write_text(
                'buffers { size_kb: 64 }\ndata_sources { config { name: "test.scripted" } }\n'
                f'data_sources {{ config {{\n  name: "{name}"\n  its_own_config {{ key: 1 }} }} }}\n')
            err = self.run_recorder("-o", "out", status=2)
            self.assertRegex(err, f"session.json:4:3: .*{name}.*{advice}")
            self.assertNotIn("--plugin-dir", err)

    def test_a_value_that_a_source_refuses_has_its_line(self):
        Path("session.json").write_text(
            'data_sources { config { name: "linux.perf" perf_event_config {\n'
            '  cgroups_to_trace: "no/such" } } }\n')
        self.assertIn('session.json:2:21: linux.perf: there is no cgroup "no/such"',
                      self.run_recorder("-o", "out", status=2))


class Alone(BothPrograms, Case):
    def test_fatal_accidents_are_named(self):
        for fault, status, message in FATAL:
            misbehave(fault)
            self.assertIn("test.misbehaving " + message, self.run_recorder("-o", fault, status=status))

    def test_hang_in_destroy_is_named(self):
        misbehave("hang_in_destroy")
        err = self.run_recorder("-o", "out", "-t", "1ms", status=1)
        self.assertIn("test.misbehaving missed its deadline", err)

    def test_command_outlives_an_accident(self):
        misbehave("exit")
        self.run_recorder("-o", "out", "--", "sh", "-c", "sleep 1; exit 7", status=7)

    def test_printing_stays_out_of_the_trace(self):
        misbehave("prints")
        with open("out", "wb") as out:
            self.assertIn("debugging", self.finish(self.start("-o", "-", "-t", "200ms", stdout=out))[1])
        self.assertNotIn(b"debugging", Path("out").read_bytes())
        read("summary", "out")


class ThroughTheDaemon(BothPrograms, DaemonCase):
    def check_fatal(self, fault, status, message):
        misbehave(fault)
        self.assertIn("the daemon has gone away", self.run_recorder("-o", "out", status=1))
        self.assertIn("test.misbehaving " + message, self.finish(self.daemon, status)[1])

    def test_exit_is_named(self):
        self.check_fatal(*FATAL[0])

    def test_overflow_is_named(self):
        self.check_fatal(*FATAL[1])


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    unittest.main()

#!/usr/bin/python3 -B
"""The values of flags as people type them, and Perfetto's configurations that cannot be recorded."""

import json
import os
import shutil
import subprocess
import tarfile
import tempfile
import unittest
from pathlib import Path

BINDIR = Path(os.environ["PROBESD_BINDIR"])
SOURCE = Path(os.environ["PROBESD_SOURCE_DIR"])
TRACE = SOURCE / "tests/released/format-2/trace.pftrace"


class Case(unittest.TestCase):
    def setUp(self):
        os.chdir(tempfile.mkdtemp(prefix="probesd-test-"))
        self.addCleanup(shutil.rmtree, os.getcwd())

    def run_program(self, name, *arguments, status=0):
        result = subprocess.run([BINDIR / name, *arguments], capture_output=True, text=True, check=False)
        self.assertEqual(result.returncode, status, f"{arguments}: {result.stderr}")
        return result


class RecordingFlags(Case):
    def config(self, *arguments):
        return json.loads(self.run_program("probesd", *arguments, "--print-config").stdout)

    def test_rates(self):
        for text, hertz in {"999": 999, " 99 ": 99, "99Hz": 99, "99 hz": 99, "4k": 4000, "1.5 kHz": 1500}.items():
            perf = self.config("--sample-rate", text)["data_sources"][0]["config"]["perf_event_config"]
            self.assertEqual(perf["timebase"], {"frequency": hertz})

    def test_words(self):
        self.assertEqual(self.config("--preset", "Why, NET"), self.config("--preset", "why", "--preset", "net"))
        self.assertEqual(self.config("-z", " ZSTD")["compression"], {"zstd": {}})

    def test_what_is_ambiguous_is_refused(self):
        for flag, text, message in [("--sample-rate", "1,000", '"1,000" is not a rate, such as 999'),
                                    ("--sample-rate", "10ms", "is not a rate"),
                                    ("--preset", "why,", 'no preset ""'), ("--preset", "", 'no preset ""'),
                                    ("-z", "gzip", "-z takes zstd or deflate")]:
            self.assertIn(message, self.run_program("probesd", flag, text, "--print-config", status=2).stderr)


class ReadingFlags(Case):
    def read(self, *arguments):
        return self.run_program("probesctl", *arguments, TRACE)

    def test_spellings(self):
        for plain, typed in [(["report", "cpu", "--by", "name", "--top", "2"],
                              ["report", "CPU", "--by", " Name ", "--top", " 2 "]),
                             (["flame", "--format", "folded"], ["flame", "--format", " Folded"]),
                             (["why", "-P", "158"], ["why", "--comm", "worker-158"]),
                             (["summary", "--from", "20.5"], ["summary", "--from", " 20.5 s "]),
                             (["summary", "--from", "+0"], ["summary", "--from", "+0ms"]),
                             (["summary", "--from", "+0.5"], ["summary", "--from", "+500000 µs"]),
                             (["summary", "--to", "+0.5"], ["summary", "--to", "+500000000ns"])]:
            self.assertEqual(self.read(*typed).stdout, self.read(*plain).stdout, typed)
        self.run_program("probesctl", "why", "--comm", "worker-159", TRACE, status=1)

    def test_a_flame_graph_is_what_its_name_says(self):
        for name, start in {"a.SVG": b"<?xml", "a.Folded": b"janitor;", "a.pprof": b"\x1f\x8b",
                            "a.pb.gz": b"\x1f\x8b", "./plain": b"<?xml"}.items():
            self.assertEqual(self.read("flame", "-o", name).stderr, "")
            self.assertTrue(Path(name).read_bytes().startswith(start), name)
        self.assertIn("a.png will be SVG", self.read("flame", "-o", "a.png").stderr)


class Refusals(Case):
    def refusal(self, text, *arguments):
        Path("c.pbtxt").write_text(text)
        return self.run_program("probesd", "-c", "c.pbtxt", "--dry-run", *arguments, status=2).stderr

    def test_each_kind_of_source_has_its_reason_and_way_forward(self):
        for name, advice in {"track_event": "Perfetto's SDK.*--traced", "org.chromium.trace_event": "--traced",
                             "gpu.counters": "driver.*--traced", "vulkan.memory_tracker": "--traced",
                             "android.heapprofd": "heapprofd.*--traced", "android.log": "Android.*linux.kmsg",
                             "android.packages_list": "Android.*remove it", "linux.sysfs_power": "--preset power",
                             "linux.systemd_journald": "linux.kmsg", "linux.frozen_ftrace": "--preserve"}.items():
            # The producer's name would be refused too.
            err = self.refusal(f'data_sources {{ producer_name_filter: "app"\n  config {{ name: "{name}" }} }}')
            self.assertRegex(err, f'c.pbtxt:2:12: .*cannot record "{name}": .*{advice}')
            self.assertNotIn("--plugin-dir", err)

    def test_androids_categories_have_their_line(self):
        with tarfile.open(SOURCE / "tests/fixtures/linux-6.12.tar.xz") as fixture:
            fixture.extractall()
        err = self.refusal('data_sources { config { name: "linux.ftrace" ftrace_config {\n'
                           '  atrace_categories: "sched"\n  atrace_categories: "gfx" } } }', "--replay", "linux-6.12")
        self.assertRegex(err, 'c.pbtxt:3:22: .*"gfx" stands for no kernel events; remove it')

    def test_deprecated_keys_name_their_successors(self):
        for key, successor in {"sampling_frequency": "timebase.frequency", "kernel_frames": "callstack_sampling",
                               "target_pid": "callstack_sampling.scope"}.items():
            err = self.refusal(f'data_sources {{ config {{ name: "linux.perf" perf_event_config {{\n{key}: 1 }} }} }}')
            self.assertRegex(err, f"c.pbtxt:2:1: .*deprecated; .*{successor}")


if __name__ == "__main__":
    unittest.main()

"""A case that records stacks of planted.c, and reads them back as folded stacks."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
from collections import Counter
from pathlib import Path

sys.path.append(os.environ["PROBESD_SOURCE_DIR"] + "/tests/fast/reading")
from handmade import BINDIR, SOURCE_DIR, ReadingCase

TIMEOUT_S = 120
PERFETTO_DIR = os.environ.get("PERFETTO_DIR") and Path(os.environ["PERFETTO_DIR"]).resolve()


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_S
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def parse_folded(text):
    """The value of each path, which is the thread's name and then its frames from the root."""
    stacks = Counter()
    for line in text.splitlines():
        path, value = line.rsplit(" ", 1)
        stacks[tuple(path.split(";"))] += int(value)
    return stacks


def total(stacks, *frames):
    """Of the paths that have all those frames."""
    return sum(value for path, value in stacks.items() if set(frames) <= set(path))


def perf_config(**keys):
    return {"data_sources": [{"config": {"name": "linux.perf", "perf_event_config": keys}}]}


class ProfileCase(ReadingCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.mkdtemp()
        cls.addClassCleanup(shutil.rmtree, folder)
        os.chmod(folder, 0o755)
        cls.planted = f"{folder}/planted"
        subprocess.run(["cc", "-D_GNU_SOURCE", "-O2", "-fomit-frame-pointer", "-fno-ipa-cp", "-pthread", "-o", cls.planted,
                        SOURCE_DIR / "tests/live/perf/planted.c"], check=True)

    def skip(self, reason):
        print(f"SKIP: {reason}")
        self.skipTest(reason)

    def need(self, program):
        if not shutil.which(program):
            self.skip(f"{program} is not installed")

    def record(self, *arguments, config=None, status=0, prefix=()):
        """Returns what it says."""
        if config:
            Path("config.json").write_text(json.dumps(config))
            arguments = "-c", "config.json", *arguments
        run = subprocess.run([str(word) for word in (*prefix, BINDIR / "probesd", "-o", "t", *arguments)],
                             capture_output=True, text=True, timeout=TIMEOUT_S)
        self.assertEqual(run.returncode, status, run.stderr)
        return run.stderr

    def spawn(self, *command, **options):
        process = subprocess.Popen([str(word) for word in command], **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.terminate)
        return process

    def start_recording(self, *arguments, **options):
        recorder = self.spawn(BINDIR / "probesd", "-o", "t", *arguments, **options)
        wait_until(lambda: Path("t").exists() or recorder.poll() is not None)
        return recorder

    def stop(self, recorder):
        recorder.terminate()
        self.assertEqual(recorder.wait(TIMEOUT_S), 0)

    def start_waiting(self, milliseconds, program=None, prefix=()):
        """A planted program that sleeps in await_orders until it is released, and then computes."""
        process = self.spawn(*prefix, program or self.planted, "await", milliseconds, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        process.stdout.read(1)
        wait_until(lambda: ") S " in Path(f"/proc/{process.pid}/stat").read_text())
        return process

    def release(self, *processes):
        for process in processes:
            process.stdin.close()
        for process in processes:
            self.assertEqual(process.wait(TIMEOUT_S), 0)

    def folded(self, *arguments, trace="t"):
        return parse_folded(self.run_probesctl("flame", "--format", "folded", *arguments, trace).out)

    def ask_perfetto(self, query):
        """The one number that it answers."""
        run = subprocess.run([PERFETTO_DIR / "trace_processor_shell", "-Q", query, "t"], capture_output=True, text=True, check=True)
        return float(run.stdout.split()[-1])

    def assert_perfetto_has_no_errors(self):
        self.assertEqual(self.ask_perfetto("SELECT count(*) FROM stats WHERE value AND severity != 'info'"), 0)

    def assert_is_hot_profile(self, stacks, least):
        """Three quarters of planted's time are in parse_rows."""
        parsing, rendering = total(stacks, "main", "parse_rows", "burn"), total(stacks, "main", "render_page", "burn")
        self.assertGreater(parsing + rendering, least, stacks)
        self.assertAlmostEqual(parsing / (parsing + rendering), 0.75, delta=0.1)


def main():
    if os.geteuid() != 0 or not Path("/proc/sys/kernel/perf_event_paranoid").exists():
        print("SKIP: it needs root, and a kernel with perf events")
        sys.exit(77)
    unittest.main()

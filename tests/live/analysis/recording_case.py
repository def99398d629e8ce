"""A test case that records on this kernel, in a directory of its own."""

import os
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BINDIR = Path(os.environ["PROBESD_BINDIR"])
PROGRAMS = Path(__file__).resolve().parent / "programs"
TIMEOUT_S = 120
COMPILERS = {".c": ["gcc", "-D_GNU_SOURCE", "-O2", "-fomit-frame-pointer", "-pthread"],
             ".cc": ["g++", "-O2", "-fomit-frame-pointer", "-pthread"],
             ".go": ["go", "build"]}


class RecordingCase(unittest.TestCase):
    def setUp(self):
        # /tmp may be in memory, and some tests need a disk.
        directory = tempfile.TemporaryDirectory(dir="/var/tmp")
        self.addCleanup(directory.cleanup)
        self.addCleanup(os.chdir, "/")
        os.chdir(directory.name)

    def run_program(self, *command, **options):
        run = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_S, **options)
        self.assertEqual(run.returncode, 0, run.stderr)
        return run

    def spawn(self, *command):
        # Not a new session: the kernel's autogroups would give that its own share of the CPUs, whatever is niced.
        process = subprocess.Popen(command, preexec_fn=os.setpgrp)
        self.addCleanup(process.wait)
        self.addCleanup(lambda: process.returncode is None and os.killpg(process.pid, signal.SIGKILL))
        return process

    def build(self, name):
        source = PROGRAMS / name
        self.run_program(*COMPILERS[source.suffix], "-o", source.stem, source,
                         env=os.environ | {"GOCACHE": os.path.abspath("go-cache")})
        return f"./{source.stem}"

    def record(self, *arguments, output="t"):
        """Returns what probesd said."""
        return self.run_program(BINDIR / "probesd", "-o", output, *arguments).stderr

    def probesctl(self, *arguments):
        return self.run_program(BINDIR / "probesctl", *arguments).stdout


def main():
    if os.geteuid() != 0:
        print("SKIP: tracing this kernel needs root")
        sys.exit(77)
    unittest.main()

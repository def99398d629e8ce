"""A case that records with the staged probesd, and reads the trace with probesctl and with Perfetto."""

import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

sys.path.append(os.environ["PROBESD_SOURCE_DIR"] + "/tests/fast/reading")
from handmade import BINDIR, TIMEOUT_S, SOURCE_DIR, ReadingCase

PROGRAMS = SOURCE_DIR / "tests/live/probes/programs"
PERFETTO_DIR = os.environ.get("PERFETTO_DIR")
MS = 1000000


class RecordingCase(ReadingCase):
    @classmethod
    def build(cls, *command):
        """Runs a compiler in the folder of the programs, and returns the path of what it has made."""
        folder = tempfile.mkdtemp()
        cls.addClassCleanup(shutil.rmtree, folder)
        subprocess.run([*command[:-1], "-o", f"{folder}/program", command[-1]], cwd=PROGRAMS, check=True,
                       env={**os.environ, "GOCACHE": f"{folder}/cache", "GOPATH": f"{folder}/path"})
        return f"{folder}/program"

    def record(self, *arguments, status=0):
        run = subprocess.run([BINDIR / "probesd", "-o", "t", *arguments], capture_output=True, text=True, timeout=TIMEOUT_S)
        self.assertEqual(run.returncode, status, run.stderr)
        return run

    def config(self, ftrace, **session):
        source = {"config": {"name": "linux.ftrace", "ftrace_config": ftrace}}
        Path("c.json").write_text(json.dumps({"data_sources": [source], **session}))
        return "c.json"

    def ask_perfetto(self, query):
        run = subprocess.run([Path(PERFETTO_DIR, "trace_processor_shell"), "-Q", query, "t"], capture_output=True, text=True)
        self.assertEqual(run.returncode, 0, run.stderr)
        rows = list(filter(None, csv.reader(run.stdout.splitlines())))[1:]
        return [tuple(int(cell) if cell.lstrip("-").isdigit() else cell for cell in row) for row in rows]

    def assert_in_perfetto(self, query, expected):
        if PERFETTO_DIR:
            rows = self.ask_perfetto(f"SELECT * FROM ({query}) UNION ALL SELECT name || ' is an import error'"
                                     f"{', value' * (len(expected[0]) - 1)} FROM stats"
                                     " WHERE severity IN ('error', 'data_loss') AND value")
            self.assertEqual(rows, expected)


def main(needed_file):
    mount = 'mountpoint -q "$0" || mount -t tracefs nodev "$0"; test -e "$0/$1"'
    if os.geteuid() or subprocess.run(["unshare", "--mount", "sh", "-c", mount, "/sys/kernel/tracing", needed_file]).returncode:
        print(f"SKIP: these tests need root, and tracefs with {needed_file}")
        sys.exit(77)
    if not PERFETTO_DIR:
        print("SKIP: checking slices in Perfetto needs PERFETTO_DIR")
    unittest.main()

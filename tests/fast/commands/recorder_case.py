"""Sessions of the test plugins in a scratch directory, by probesd alone and through the daemon."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

BINDIR = Path(os.environ["PROBESD_BINDIR"])
BUILD = Path(os.environ["PROBESD_BUILD_DIR"])
PLUGINS = ["tests/fast/commands/plugins/.libs/scripted.so", "tests/live/faults/.libs/misbehaving.so"]
TIMEOUT_S = 40

PROBESD = [BINDIR / "probesd", "--plugin-dir", "plugins"]
PROBESCTL = [BINDIR / "probesctl", "--socket", "control.sock"]


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_S
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


def write_session(keys=None, **options):
    source = {"name": "test.scripted", "finish_after_flushes": -1}
    if "name" in options:
        source = {}
    session = {"data_sources": [{"config": source | options}]} | (keys or {})
    Path("session.json").write_text(json.dumps(session))


def read(verb, *arguments):
    return subprocess.run([BINDIR / "probesctl", verb, *arguments], capture_output=True, text=True,
                          check=True).stdout


def catch_signals():
    """A background job of a script inherits these as ignored."""
    for number in signal.SIGINT, signal.SIGQUIT:
        signal.signal(number, signal.SIG_DFL)


class Case(unittest.TestCase):
    """`record` begins the command line."""

    record = PROBESD
    session = ["-c", "session.json"]

    def setUp(self):
        os.umask(0o022)
        os.chdir(tempfile.mkdtemp(prefix="probesd-test-"))
        self.addCleanup(shutil.rmtree, os.getcwd())
        os.mkdir("plugins")
        for plugin in PLUGINS:
            shutil.copy(BUILD / plugin, "plugins")
        write_session()

    def spawn(self, command, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        process = subprocess.Popen(command, preexec_fn=catch_signals, **(pipes | options))
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def start(self, *arguments, **options):
        return self.spawn([*self.record, *self.session, *arguments], **options)

    def finish(self, process, status=0):
        """Returns what it has printed, on standard output and on standard error."""
        out, err = process.communicate(timeout=TIMEOUT_S)
        self.assertEqual(process.returncode, status, err)
        return out, err

    def run_recorder(self, *arguments, status=0):
        return self.finish(self.start(*arguments), status)[1]

    def stop(self, process):
        process.terminate()
        return self.finish(process)


class DaemonCase(Case):
    record = [*PROBESCTL, "record"]

    def setUp(self):
        super().setUp()
        self.daemon = self.spawn([*PROBESD, "--listen", "control.sock"])
        self.addCleanup(self.daemon.wait)
        self.addCleanup(self.daemon.terminate)
        self.assertTrue(any("listening" in line for line in self.daemon.stderr))

    def control(self, *arguments, status=0):
        return self.finish(self.spawn([*PROBESCTL, *arguments]), status)

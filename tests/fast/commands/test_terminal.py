#!/usr/bin/python3
"""The live line and the last line, on a pseudo-terminal whose screen an emulator keeps."""

import fcntl
import json
import os
import re
import select
import shutil
import signal
import struct
import subprocess
import tempfile
import termios
import time
import unittest
from pathlib import Path

import pyte

BINDIR = Path(os.environ["PROBESD_BINDIR"])
PLUGIN = Path(os.environ["PROBESD_BUILD_DIR"], "tests/fast/commands/plugins/.libs/scripted.so")
TIMEOUT_S = 30
ROWS = 8

PROBESD = [BINDIR / "probesd", "--plugin-dir", "plugins"]
PROBESCTL = [BINDIR / "probesctl", "--socket", "control.sock"]
SESSION = ["-c", "session.json", "-o", "out.pftrace"]
LIVE = r"^recording 0:00:\d\d  1,234,567 events  [\d.]+ (bytes|kB) written  7 lost$"
LOSS = "test.scripted: lost 7 events on CPU 3: test stage"
ADVICE = "open it at https://ui.perfetto.dev, or run: probesctl summary "
WROTE = r"wrote out\.pftrace \([\d.]+ (bytes|kB)\); " + ADVICE + r"out\.pftrace$"


def write_session(keys=None, **options):
    source = {"name": "test.scripted", "finish_after_flushes": -1, "counts": 1234567, "loses": 7}
    session = {"data_sources": [{"config": source | options}]} | (keys or {})
    Path("session.json").write_text(json.dumps(session))


class Screen(pyte.HistoryScreen):
    def set_margins(self, top=0, bottom=None):
        """pyte 0.8.0 ignores the form without numbers, which stands for the whole screen."""
        super().set_margins(top or 1, bottom or self.lines)


class Terminal:
    """Runs a program as a shell would, in the foreground of a terminal of its own."""

    def __init__(self, command, columns=160, term="xterm"):
        self.screen = Screen(columns, ROWS, history=1000)
        self.stream = pyte.ByteStream(self.screen)
        self.received = b""
        self.master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", ROWS, columns, 0, 0))
        self.process = subprocess.Popen(
            command, stdin=slave, stdout=slave, stderr=slave, start_new_session=True,
            preexec_fn=self.take_control, env=os.environ | {"TERM": term})
        os.close(slave)

    @staticmethod
    def take_control():
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.master)

    def read(self):
        """Returns False once every program has closed the terminal."""
        assert select.select([self.master], [], [], TIMEOUT_S)[0], f"stuck at {self.lines()}"
        try:
            data = os.read(self.master, 65536)
        except OSError:
            return False
        self.received += data
        self.stream.feed(data)
        return True

    def lines(self):
        """All that has been shown, what has scrolled away included."""
        gone = ["".join(row[x].data for x in range(self.screen.columns))
                for row in self.screen.history.top]
        return "\n".join(row.rstrip() for row in gone + self.screen.display).rstrip().split("\n")

    def wait_for(self, pattern):
        deadline = time.monotonic() + TIMEOUT_S
        while not any(re.search(pattern, line) for line in self.lines()):
            assert self.read() and time.monotonic() < deadline, f"no {pattern} in {self.lines()}"

    def type(self, keys):
        os.write(self.master, keys)

    def finish(self):
        while self.read():
            pass
        return self.process.wait()

    def scrolls_every_row(self):
        return self.screen.margins in (None, (0, ROWS - 1))


class Case(unittest.TestCase):
    def setUp(self):
        os.umask(0o022)
        os.chdir(tempfile.mkdtemp(prefix="probesd-test-"))
        self.addCleanup(shutil.rmtree, os.getcwd())
        os.mkdir("plugins")
        shutil.copyfile(PLUGIN, "plugins/scripted.so")
        write_session()


class BothPrograms:
    """`record` begins the command line, and `prefix` the program's messages."""

    def test_line_is_replaced_by_the_last_messages(self):
        with Terminal([*self.record, *SESSION]) as terminal:
            terminal.wait_for(LIVE.replace(r"\d\d", "0[1-9]"))
            self.assertEqual(len(terminal.lines()), 1)
            terminal.type(b"\x03")
            self.assertEqual(terminal.finish(), 0)
            loss, last = terminal.lines()
            self.assertEqual(loss, self.prefix + LOSS)
            self.assertRegex(last, "^" + self.prefix + WROTE)

    def test_commands_output_is_whole(self):
        script = "seq 20; printf half; read -r _; echo ' and half'; seq 21 40"
        with Terminal([*self.record, *SESSION, "--", "sh", "-c", f"stty -echo; {script}"]) as terminal:
            terminal.wait_for("^half$")
            terminal.wait_for(LIVE)
            self.assertRegex(terminal.screen.display[-1].rstrip(), LIVE)
            terminal.type(b"\n")
            self.assertEqual(terminal.finish(), 0)
            *output, last = terminal.lines()
            self.assertEqual(output, [*map(str, range(1, 21)), "half and half",
                                      *map(str, range(21, 41)), self.prefix + LOSS])
            self.assertRegex(last, "^" + self.prefix + WROTE)
            self.assertTrue(terminal.scrolls_every_row())

    def test_series_names_its_last_file(self):
        os.mkdir("my traces")
        with Terminal([*self.record, "-c", "session.json", "-o", "my traces/t", "--rotate-size", "1M",
                       "-t", "1ms"]) as terminal:
            self.assertEqual(terminal.finish(), 0)
            self.assertTrue(os.path.exists("my traces/t-0001.pftrace"))
            self.assertEqual(terminal.lines()[-1],
                             f"{self.prefix}the last file is my traces/t-0001.pftrace; "
                             f"{ADVICE}'my traces/t-0001.pftrace'")

    def test_pipe_gets_messages_alone(self):
        run = subprocess.run([*self.record, *SESSION, "-t", "600ms"], capture_output=True, check=True)
        self.assertEqual((run.stdout, run.stderr.decode()), (b"", self.prefix + LOSS + "\n"))


class ThroughTheDaemon(BothPrograms, Case):
    record = [*PROBESCTL, "record"]
    prefix = "probesctl: "

    def setUp(self):
        super().setUp()
        daemon = subprocess.Popen([*PROBESD, "--listen", "control.sock"], stderr=subprocess.PIPE)
        self.addCleanup(daemon.communicate)
        self.addCleanup(daemon.terminate)
        self.assertTrue(any(b"listening" in line for line in daemon.stderr))

    def test_deferred_session_waits(self):
        write_session({"deferred_start": True})
        with Terminal([*self.record, *SESSION, "--name", "late"]) as terminal:
            terminal.wait_for("^waiting to be started$")
            subprocess.run([*PROBESCTL, "start", "late"], check=True)
            terminal.wait_for(LIVE)
            subprocess.run([*PROBESCTL, "stop", "late"], check=True, capture_output=True)
            self.assertEqual(terminal.finish(), 0)
            self.assertRegex(terminal.lines()[-1], WROTE)


class Alone(BothPrograms, Case):
    record = PROBESD
    prefix = "probesd: "

    def test_message_gets_a_line_of_its_own(self):
        with Terminal([*PROBESD, *SESSION]) as terminal:
            terminal.wait_for(LIVE)
            terminal.process.send_signal(signal.SIGUSR1)
            terminal.wait_for("^probesd: SIGUSR1 does nothing")
            terminal.wait_for(LIVE)
            self.assertEqual(len(terminal.lines()), 2)

    def test_packets_count_where_a_source_does_not(self):
        write_session(counts=0)
        with Terminal([*PROBESD, *SESSION]) as terminal:
            terminal.wait_for("  1 events  ")

    def test_narrow_terminal_does_not_wrap(self):
        with Terminal([*PROBESD, *SESSION], columns=20) as terminal:
            terminal.wait_for("^recording 0:00:01$")
            self.assertEqual(len(terminal.lines()), 1)

    def test_last_line_follows_a_command_that_is_ended(self):
        script = "trap 'echo ended; exit 1' TERM; echo ready; while sleep 0.05; do :; done"
        with Terminal([*PROBESD, *SESSION, "--", "sh", "-c", script]) as terminal:
            terminal.wait_for("^ready$")
            terminal.process.terminate()
            self.assertEqual(terminal.finish(), 0)
            self.assertEqual(terminal.lines()[-2], "ended")
            self.assertRegex(terminal.lines()[-1], WROTE)

    def test_full_screen_program_has_every_row(self):
        with Terminal([*PROBESD, *SESSION, "--", "sh", "-c", "read -r _; stty raw; read -r _"]) as terminal:
            terminal.wait_for(LIVE)
            self.assertFalse(terminal.scrolls_every_row())
            terminal.type(b"\n")
            while not terminal.scrolls_every_row():
                self.assertTrue(terminal.read())
            self.assertIsNone(terminal.process.poll())
            terminal.type(b"\n")
            self.assertEqual(terminal.finish(), 0)
            self.assertNotIn("recording", str(terminal.lines()))

    def test_suspended_job_gives_the_terminal_back(self):
        with Terminal(["bash", "-mc", '"$@"; echo "status $?"; read -r _; kill -KILL %1', "bash",
                       *PROBESD, *SESSION, "--", "sleep", "60"]) as terminal:
            terminal.wait_for(LIVE)
            terminal.type(b"\x1a")
            terminal.wait_for(f"status {128 + signal.SIGTSTP}")
            self.assertTrue(terminal.scrolls_every_row())
            self.assertNotIn("recording", str(terminal.lines()))
            terminal.type(b"\n")
            terminal.finish()

    def test_background_job_draws_nothing(self):
        with Terminal(["bash", "-mc", '"$@" & wait', "bash", *PROBESD, *SESSION, "-t", "600ms"]) as terminal:
            terminal.finish()
            self.assertIn(b"wrote out.pftrace", terminal.received)
            self.assertNotIn(b"\033", terminal.received)

    def test_dumb_terminal_gets_the_last_line_alone(self):
        with Terminal([*PROBESD, *SESSION, "-t", "1ms"], term="dumb") as terminal:
            terminal.finish()
            self.assertRegex(terminal.lines()[-1], WROTE)
            self.assertNotIn(b"\033", terminal.received)


if __name__ == "__main__":
    unittest.main()

#!/usr/bin/python3 -B
"""top and --print in a real terminal, which is tmux."""

import json
import os
import re
import shlex
import shutil
import signal
import time
from pathlib import Path

from recording_case import BINDIR, TIMEOUT_S, RecordingCase, main


class Terminal(RecordingCase):
    def tmux(self, *arguments):
        return self.run_program("tmux", "-u", "-f", "/dev/null", "-S", self.socket, *arguments).stdout

    def start(self, command):
        """The shell then says how it ended, and whether the terminal's settings are as before."""
        self.socket = os.path.abspath("tmux")
        script = (f'PATH={shlex.quote(str(BINDIR))}:$PATH; trap : INT; before=$(stty -g); {command}; status=$?; '
                  '[ "$before" = "$(stty -g)" ] && echo "restored, status $status"; sleep 600')
        self.tmux("new-session", "-d", "-x", "80", "-y", "24", "sh", "-c", script)
        self.addCleanup(self.tmux, "kill-server")

    def wait_for(self, pattern):
        for _ in range(TIMEOUT_S * 5):
            screen = self.tmux("capture-pane", "-p")
            if re.search(pattern, screen):
                return screen
            time.sleep(0.05)
        self.fail(f"no {pattern} in:\n{screen}")

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def assert_restored(self, status=r"\d+"):
        self.assertNotIn("q quit", self.wait_for(f"restored, status {status}\n"))
        self.assertEqual(self.tmux("display", "-p", "#{alternate_on} #{cursor_flag}"), "0 1\n")

    def start_spinner(self):
        shutil.copy("/bin/sh", "spinner")
        self.spawn("./spinner", "-c", "while :; do :; done")

    def test_the_live_view_and_its_keys(self):
        self.spawn(self.build("steady.c"), "100000", "8")
        self.start("probesd --top")
        self.wait_for(r"\d+\.\d% .* steady-\d+ +parse")
        self.press("/", "stead", "Enter")
        self.wait_for(r"/stead\n.*\n.*\n.*steady.*\n\n")
        self.press("Escape")
        self.press("Space")
        paused = self.wait_for("^PAUSED")
        time.sleep(1.5)
        self.assertEqual(self.tmux("capture-pane", "-p"), paused)
        self.press(">", ">", ">")
        self.wait_for(r"\[1/\d+\] top: .*, by Runs")
        self.press("Space", "Tab")
        self.wait_for(r"^probesd top.*\n\[2/\d+\] cpu: ")
        self.tmux("resize-window", "-x", "40", "-y", "10")
        self.wait_for(r"^(.*\n){9}Tab report.*\n$")
        self.tmux("resize-window", "-x", "80", "-y", "24")
        self.press("s")
        self.wait_for("Saved the last seconds as top-0001.pftrace")
        self.press("q")
        self.assert_restored(0)
        self.assertIn("parse", self.probesctl("report", "cpu", "--comm", "steady", "top-0001.pftrace"))
        self.assertEqual(list(Path().glob("trace*")), [])

    def test_a_signal_restores_the_terminal(self):
        self.start("probesd --top")
        self.wait_for("q quit")
        self.press("C-c")
        self.assert_restored()

    def test_a_file_and_a_signal_to_the_viewer(self):
        self.start_spinner()
        self.record("-t", "300ms")
        self.start("sh -c 'echo $$ >pid; exec probesctl top t'")
        self.wait_for(r"% .* spinner-\d+")
        os.kill(int(Path("pid").read_text()), signal.SIGHUP)
        self.assert_restored(0)

    def test_through_the_daemon(self):
        self.start_spinner()
        daemon = self.spawn(BINDIR / "probesd", "--listen", os.path.abspath("daemon"))
        self.addCleanup(daemon.wait)
        self.addCleanup(daemon.terminate)
        self.start("until [ -S daemon ]; do sleep 0.05; done; probesctl --socket daemon record --top -o t")
        self.wait_for(r"% .* spinner-\d+")
        self.press("q")
        self.assert_restored(0)
        self.assertGreater(json.loads(self.probesctl("summary", "--json", "t"))["event_count"], 0)

    def test_print_shows_a_call_while_the_command_runs(self):
        self.start("probesd -F -s getpgid --print -- python3 -c 'import os, time; os.getpgid(0); time.sleep(500)'")
        self.wait_for(r"getpgid\(")
        self.press("C-c")
        self.assert_restored()


if __name__ == "__main__":
    main()

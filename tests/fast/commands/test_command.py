#!/usr/bin/python3 -B
"""The command is the user's: what ends it, with which status, and as whom it runs."""

import os
import pty
import pwd
import signal
import subprocess
import unittest
from pathlib import Path

from recorder_case import PROBESD, Case, DaemonCase, read, wait_until, write_session

OUT = ["-o", "out"]
# Each of these notes its pid: a child, an orphan in a session of its own, and a stopped child.
FAMILY = """sleep 999 & echo $! >pids; (setsid sleep 999 & echo $! >>pids)
            sleep 999 & kill -STOP $!; echo $! >>pids; echo $$ >>pids; echo ready; wait"""
CLEANS_UP = "trap 'sleep 0.3 && : >clean; exit 0' INT; : >ready; while :; do sleep 0.05; done"


def living(path="pids"):
    return [pid for pid in Path(path).read_text().split() if Path("/proc", pid).exists()]


class BothPrograms:
    def test_time_limit_ends_all_that_it_started(self):
        err = self.run_recorder(*OUT, "-t", "1s", "--", "sh", "-c", FAMILY)
        self.assertIn("the time is up, so SIGTERM ends sh and its children", err)
        self.assertEqual(living(), [])

    def test_signal_ends_all_that_it_started(self):
        process = self.start(*OUT, "--", "sh", "-c", FAMILY)
        process.stdout.readline()
        self.assertIn("interrupted, so SIGTERM ends sh and its children", self.stop(process)[1])
        self.assertEqual(living(), [])

    def test_children_outlive_a_command_that_ends_by_itself(self):
        self.run_recorder(*OUT, "--", "sh", "-c", "sleep 999 >&- 2>&- & echo $! >pids")
        (pid,) = living()
        os.kill(int(pid), signal.SIGKILL)

    def test_it_outlives_its_recording_and_gives_its_status(self):
        write_session(finish_after_flushes=0)
        process = self.start(*OUT, "--", "sh", "-c", "read -r _; exit 7", stdin=subprocess.PIPE)
        self.assertIn("the recording has ended, and sh runs on", process.stderr.readline())
        self.assertIn("stop", read("dump", "out"))
        self.finish(process, 7)

    def test_it_outlives_a_recording_that_fails(self):
        self.run_recorder("-o", "/dev/full", "--", "sh", "-c", "sleep 0.3; : >finished", status=1)
        self.assertTrue(Path("finished").exists())

    def test_time_limit_holds_after_the_recording(self):
        write_session(finish_after_flushes=0)
        self.assertIn("the time is up", self.run_recorder(*OUT, "-t", "300ms", "--", "sleep", "999"))

    def test_statuses_of_a_program_that_cannot_run(self):
        self.assertIn("cannot run missing", self.run_recorder(*OUT, "--", "missing", status=127))
        self.run_recorder(*OUT, "--rotate-size", "1M", "--", "./session.json", status=126)
        self.assertEqual(list(Path().glob("out*")), [])

    def test_ctrl_c_lets_it_clean_up_and_stops_a_loop(self):
        pid, terminal = pty.fork()
        if pid == 0:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            os.execvp("bash", ["bash", "-c", '"$@"; : >went-on', "bash", *self.record, *self.session,
                               *OUT, "--", "sh", "-c", CLEANS_UP])
        self.addCleanup(os.close, terminal)
        wait_until(Path("ready").exists)
        os.write(terminal, b"\x03")
        self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), -signal.SIGINT)
        self.assertEqual([Path(name).exists() for name in ("clean", "went-on")], [True, False])
        self.assertIn("stop", read("dump", "out"))

    def test_sigint_to_the_whole_job_is_like_ctrl_c(self):
        process = self.start(*OUT, "--", "sh", "-c", CLEANS_UP, start_new_session=True)
        wait_until(Path("ready").exists)
        os.killpg(process.pid, signal.SIGINT)
        self.assertNotIn("SIGTERM", self.finish(process, -signal.SIGINT)[1])
        self.assertTrue(Path("clean").exists())

    def test_sigint_to_the_recorder_alone_ends_it(self):
        process = self.start(*OUT, "--", "sh", "-c", "echo; exec env --default-signal sleep 999")
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        self.assertIn("SIGTERM ends sh", self.finish(process)[1])

    def test_stray_signals_leave_a_whole_trace(self):
        for number in signal.SIGQUIT, signal.SIGUSR2, signal.SIGALRM, signal.SIGPWR, signal.SIGRTMAX:
            process = self.start("-o", number.name)
            wait_until(Path(number.name).exists)
            process.send_signal(number)
            self.assertIn(f"stopped by signal {number.value}", self.finish(process, 128 + number)[1])
            self.assertIn("stop", read("dump", number.name))

    def test_it_runs_as_the_user(self):
        self.assertIn("no user", self.run_recorder(*OUT, "--user", "no such", "--", "true", status=2))
        self.run_recorder(*OUT, "--user", "nobody", status=2)
        if os.geteuid():
            self.assertIn("only root", self.run_recorder(*OUT, "--user", "root", "--", "true", status=2))
            return
        user = pwd.getpwnam("nobody")
        script = 'id -ru; id -u; id -G; echo "$HOME $USER ${SUDO_USER-none}"'
        out, _ = self.finish(self.start(*OUT, "--user", "nobody", "--", "sh", "-c", script, extra_groups=[12],
                                        env=os.environ | {"SUDO_USER": "me"}))
        groups = os.getgrouplist("nobody", user.pw_gid)
        self.assertEqual(out.split(), [*map(str, [user.pw_uid, user.pw_uid, *groups]), user.pw_dir, "nobody", "none"])

    def test_print_shows_events_while_recording(self):
        for arguments, files in ([], []), (OUT, ["out"]), (OUT, ["out"]):
            process = self.start("--print", *arguments)
            self.assertIn("start", process.stdout.readline())
            self.stop(process)
            self.assertEqual([str(path) for path in Path().glob("[ot]*")], files)
        self.assertIn("stop", read("dump", "out"))

    def test_print_ends_with_its_reader(self):
        write_session({"flush_period_ms": 10})
        process = self.start("--print")
        process.stdout.close()
        process.wait(30)
        self.assertNotIn("cannot write the trace", process.stderr.read())

    def test_print_refuses_what_it_cannot_follow(self):
        for arguments in ["--ring", "1M"], ["--rotate-size", "1M"], ["-o", "/dev/null"], ["--top"]:
            self.assertIn("--print", self.run_recorder("--print", *arguments, status=2))


class Alone(BothPrograms, Case):
    def test_command_that_ignores_sigterm_is_killed(self):
        process = self.start(*OUT, "--", "sh", "-c", "trap '' TERM; sleep 999 & echo $! $$ >pids; echo; wait")
        process.stdout.readline()
        process.terminate()
        self.assertIn("SIGTERM", process.stderr.readline())
        self.assertIn("SIGKILL", self.stop(process)[1])
        self.assertEqual(living(), [])

    def test_earlier_children_are_not_the_commands(self):
        self.finish(self.spawn(["sh", "-c", 'sleep 999 >&- 2>&- & echo $! >pids; exec "$@"', "sh", *PROBESD,
                                *self.session, *OUT, "-t", "1ms", "--", "sleep", "999"]))
        (pid,) = living()
        self.assertNotIn("zombie", Path("/proc", pid, "status").read_text())
        os.kill(int(pid), signal.SIGKILL)


class ThroughTheDaemon(BothPrograms, DaemonCase):
    def test_stray_signal_stops_the_daemons_sessions_in_order(self):
        self.run_recorder(*OUT, "--name", "name", "--detach")
        self.daemon.send_signal(signal.SIGUSR2)
        self.finish(self.daemon)
        self.assertIn("stop", read("dump", "out"))


if __name__ == "__main__":
    unittest.main()

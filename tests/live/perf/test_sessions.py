#!/usr/bin/python3 -B
"""Stacks in every kind of session, and for every kind of user."""

import pwd
import re

from profile_case import *

NOBODY = pwd.getpwnam("nobody")
AS_NOBODY = "setpriv", f"--reuid={NOBODY.pw_uid}", f"--regid={NOBODY.pw_gid}", "--clear-groups"


class Sessions(ProfileCase):
    def assert_all_are_named(self, trace):
        stacks = self.folded(trace=trace)
        self.assertGreater(total(stacks, "planted", "main", "burn"), 0.9 * total(stacks))

    def test_ring_that_has_wrapped(self):
        self.record("--sample-rate", 10000, "-F", "--ring", "64K", "--", self.planted, "hot", 2500)
        self.assert_all_are_named("t")
        self.assertLess(total(self.folded()), 20000)

    def test_rotation(self):
        self.record("--profile", "-F", "--rotate-time", "1s", "--", self.planted, "hot", 2500)
        files = [path for path in Path().iterdir() if path.stat().st_size > 4096]
        self.assertGreater(len(files), 1)
        for path in files:
            self.assert_all_are_named(path)

    def test_user_frames_of_events(self):
        for events in ("-s", "openat"), ("-u", f"{self.planted}:load_settings"):
            with self.subTest(events[0]):
                self.record("--fail-on-loss", *events, "-T", "-F", "--", self.planted, "open", 20)
                self.assertEqual(total(self.folded("--events"), "main", "load_settings"), 20 if events[0] == "-s" else 1)

    def test_preset(self):
        self.record("--fail-on-loss", "--preset", "why", "--", "sh", "-c", f"{self.planted} lock 3; {self.planted} hot 300")
        self.assertIn("parse_rows", self.run_probesctl("report", "cpu", "--comm", "planted", "t").out)
        self.assertIn("handle_request", self.run_probesctl("report", "waits", "--comm", "worker", "t").out)

    def test_the_unwinder_leaves_the_workload_a_share_of_its_cpu(self):
        def priorities():
            return {(task / "comm").read_text().strip(): os.getpriority(os.PRIO_PROCESS, int(task.name))
                    for task in Path(f"/proc/{recorder.pid}/task").iterdir()}

        recorder = self.start_recording("--profile")
        wait_until(lambda: priorities().get("probesd-unwind") == -5)
        self.assertEqual(priorities()["probesd-perf"], -20)

    def test_pid_namespace(self):
        """Samples have the ids that ftrace has."""
        self.record("--profile", "-F", "-e", "sched/sched_process_exec", "--", self.planted, "hot", 300,
                    prefix=("unshare", "--pid", "--fork", "--mount-proc"))
        pid = re.search(r"sched_process_exec: .* pid=(\d+)", self.run_probesctl("dump", "-e", "sched_process_exec", "t").out)[1]
        self.assert_is_hot_profile(self.folded("-P", pid), 200)

    def install_for_everybody(self):
        os.chmod(".", 0o777)
        return Path(shutil.copytree(BINDIR.parent, os.path.abspath("prefix"), symlinks=True), "bin")

    def test_ordinary_user(self):
        def record(*arguments):
            return subprocess.run([*AS_NOBODY, programs / "probesd", "-o", "t", *arguments, "--", self.planted, "hot", "300"],
                                  capture_output=True, text=True, timeout=TIMEOUT_S)

        programs = self.install_for_everybody()
        paranoia = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
        run = record("--profile", "--sample-rate", "999")
        if run.returncode == 0:
            self.assert_is_hot_profile(self.folded("--comm", "planted"), 150)
        else:
            self.assertGreater(paranoia, 2, run.stderr)
            self.assertIn("kernel.perf_event_paranoid", run.stderr)
        if paranoia > 0:
            self.assertIn("kernel.perf_event_paranoid", record("--off-cpu").stderr)

    def test_member_gets_own_user_stacks_only(self):
        programs = self.install_for_everybody()
        control = *AS_NOBODY, programs / "probesctl", "--socket", os.path.abspath("socket")
        self.spawn(BINDIR / "probesd", "--listen", os.path.abspath("socket"), "--group", str(NOBODY.pw_gid))
        wait_until(lambda: subprocess.run([*control, "sessions"], capture_output=True).returncode == 0)
        own = self.start_waiting(400, prefix=AS_NOBODY)
        foreign = self.start_waiting(400, shutil.copy(self.planted, "./foreign"))
        subprocess.run([*control, "record", "--detach", "--name", "s", "--sample-rate", "999", "--off-cpu", "-o", "t"], check=True)
        self.release(own, foreign)
        subprocess.run([*control, "stop", "s"], check=True)
        running, blocked = self.folded(), self.folded("--off-cpu")
        self.assertGreater(total(running, "planted", "main", "parse_rows"), 100)
        self.assertGreater(total(running, "foreign"), 100)
        self.assertEqual({frame for path in running + blocked if path[0] == "foreign" for frame in path if not frame.endswith("_[k]")}
                         - {"[no stack]"}, {"foreign"})

    def test_under_traced(self):
        if not PERFETTO_DIR:
            self.skip("it needs PERFETTO_DIR")
        sockets = {f"PERFETTO_{side}_SOCK_NAME": os.path.abspath(side) for side in ("PRODUCER", "CONSUMER")}
        options = {"env": {**os.environ, **sockets}, "stderr": subprocess.DEVNULL}
        self.spawn(PERFETTO_DIR / "traced", **options)
        self.spawn(BINDIR / "probesd", "--traced", **options)
        wait_until(lambda: b"linux.perf" in subprocess.run([PERFETTO_DIR / "perfetto", "--query"], stdout=subprocess.PIPE, **options).stdout)
        self.spawn(self.planted, "hot", 60000)
        Path("c").write_text('buffers { size_kb: 8192 } duration_ms: 1500 data_sources { config { name: "linux.perf" perf_event_config { '
                             'timebase { frequency: 1000 counter: SW_CPU_CLOCK } '
                             'callstack_sampling { kernel_frames: true scope { target_cmdline: "planted" } } } } }')
        subprocess.run([PERFETTO_DIR / "perfetto", "--txt", "-c", "c", "-o", "t"], check=True, **options)
        self.assert_all_are_named("t")
        self.assert_perfetto_has_no_errors()


main()

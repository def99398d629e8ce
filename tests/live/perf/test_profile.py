#!/usr/bin/python3 -B
"""--profile: whole and named stacks, the right shares, and only what is in scope."""

import math
import re
import signal

from profile_case import *

PYTHON_LOAD = """
import json, re, time
rows = [{"id": i, "text": "word " * 20} for i in range(500)]
while time.process_time() < 0.8:
    re.findall(r"\\w+d ", json.dumps(json.loads(json.dumps(rows))))
"""


class Stacks(ProfileCase):
    def test_without_frame_pointers(self):
        self.record("--fail-on-loss", "--profile", "-F", "--", self.planted, "hot", 600)
        stacks = self.folded()
        self.assert_is_hot_profile(stacks, 400)
        self.assertEqual(total(stacks, "burn"), total(stacks, "planted", "_start", "main", "burn"))
        self.assertLess(sum(stacks.values()), 900)
        self.assertLess(Path("t").stat().st_size, 40 * sum(stacks.values()))
        if PERFETTO_DIR:
            self.assert_perfetto_has_no_errors()
            in_perfetto = self.ask_perfetto("INCLUDE PERFETTO MODULE linux.perf.samples; SELECT sum(cumulative_count) "
                                            "FROM linux_perf_samples_summary_tree WHERE name = 'parse_rows'")
            self.assertAlmostEqual(in_perfetto, total(stacks, "parse_rows"), delta=5)

    def test_kernel_frames_follow_the_users(self):
        self.record("--profile", "-F", "--", self.planted, "open", 100000)
        self.assertGreater(total(self.folded(), "main", "load_settings", "path_openat_[k]"), 0)

    def test_deleted_program(self):
        program = shutil.copy(self.planted, os.path.abspath("deleted"))
        process = self.start_waiting(300, program)
        os.unlink(program)
        recorder = self.start_recording("--profile", "-P", process.pid)
        self.release(process)
        self.assertEqual(recorder.wait(TIMEOUT_S), 0)
        self.assert_is_hot_profile(self.folded(), 200)

    def compare_with_perf(self, *command):
        """Both sample one run. The shares of the busiest functions differ by chance alone."""
        self.need("perf")
        self.record("--fail-on-loss", "--profile", "-F", "--",
                    "perf", "record", "-q", "-N", "-B", "-e", "cpu-clock", "-F", 997, "-o", "perf.data", *command)
        script = subprocess.run(["perf", "script", "-i", "perf.data", "-F", "comm,ip,sym"], capture_output=True, text=True, check=True)
        theirs = re.findall(r"^ *(\S+) +[0-9a-f]+ (.*)$", script.stdout, re.MULTILINE)
        stacks = Counter({path: count for path, count in self.folded().items() if not path[0].startswith("perf")})
        counts = sum(stacks.values()), len(theirs)
        self.assertGreater(min(counts), 300)
        named = Counter(word for sample in theirs for word in sample if word != "[unknown]")
        known = {frame.removesuffix("_[k]") for path in stacks for frame in path}
        compared = [(name, count) for name, count in named.most_common(6) if name in known]
        self.assertGreaterEqual(len(compared), 2)
        for name, count in compared:
            # perf gives an inlined function's samples to the function that holds it.
            least = sum(value for path, value in stacks.items() if name in (path[0], path[-1].removesuffix("_[k]")))
            most = total(stacks, name) + total(stacks, name + "_[k]")
            share = count / counts[1]
            error = 5 * math.sqrt(share * (1 - share) * (1 / counts[0] + 1 / counts[1])) + 0.02
            self.assertTrue(least / counts[0] - error <= share <= most / counts[0] + error, (name, share, least, most, counts))
        return stacks

    def test_python(self):
        stacks = self.compare_with_perf("/usr/bin/python3", "-c", PYTHON_LOAD)
        self.assertGreater(total(stacks, "Py_BytesMain"), 0.97 * total(stacks, "python3"))

    def test_parallel_build(self):
        self.need("make")
        Path("Makefile").write_text(f"all: a b c d e f\na b c d e f:; cc -D_GNU_SOURCE -O2 -o $@ {SOURCE_DIR}/tests/live/perf/planted.c\n")
        os.environ.pop("MAKEFLAGS", None)
        stacks = self.compare_with_perf("make", "-s", "-j4")
        self.assertGreater(total(stacks, "cc1", "main"), 0.85 * total(stacks, "cc1"))
        self.assertLess(total(stacks, "[truncated]"), 0.03 * sum(stacks.values()))
        self.assertGreater(total(stacks, "ld"), 0)


class Scope(ProfileCase):
    def start_pair(self):
        return self.start_waiting(300), self.start_waiting(300, shutil.copy(self.planted, "./bystander"))

    def test_machine(self):
        self.record("--profile", "--", self.planted, "hot", 1000)
        stacks = self.folded("--comm", "planted")
        self.assertGreater(total(stacks, "main", "parse_rows"), 30)
        self.assertLess(total(stacks), 200)

    def test_process(self):
        chosen, bystander = self.start_pair()
        recorder = self.start_recording("--profile", "-P", chosen.pid)
        self.release(chosen, bystander)
        self.assertEqual(recorder.wait(TIMEOUT_S), 0, "it ends with the process")
        self.assertEqual({path[0] for path in self.folded()}, {"planted"})

    def test_cgroup_with_a_late_joiner(self):
        mounts = [line.split()[1] for line in Path("/proc/mounts").read_text().splitlines() if line.split()[2] == "cgroup2"]
        if not mounts or not os.access(mounts[0], os.W_OK):
            self.skip("no cgroup of version 2 can be made")
        outer = Path(mounts[0], f"probesd-test-{os.getpid()}")
        outer.mkdir()
        self.addCleanup(outer.rmdir)
        recorder = self.start_recording("--profile", "--cgroup", outer)
        (outer / "later").mkdir()
        self.addCleanup((outer / "later").rmdir)
        chosen, bystander = self.start_pair()
        (outer / "later/cgroup.procs").write_text(str(chosen.pid))
        self.release(chosen, bystander)
        self.stop(recorder)
        stacks = self.folded()
        self.assert_is_hot_profile(stacks, 200)
        self.assertEqual({path[0] for path in stacks}, {"planted"})

    def test_cpus(self):
        first, *others = sorted(os.sched_getaffinity(0))
        if not others:
            self.skip("it needs two CPUs")
        bystander = shutil.copy(self.planted, "./bystander")
        self.record("--profile", "-F", "-M", others[0], "--", "sh", "-c",
                    f"taskset -c {first} {bystander} hot 200; taskset -c {others[0]} {self.planted} hot 200")
        stacks = self.folded()
        self.assert_is_hot_profile(stacks, 120)
        self.assertEqual(total(stacks, "bystander"), 0)

    def test_perfettos_scope(self):
        chosen, bystander = self.start_pair()
        Path("c").write_text('data_sources { config { name: "linux.perf" perf_event_config { timebase { frequency: 1000 } '
                             'callstack_sampling { scope { target_cmdline: "plant*" } } } } }')
        recorder = self.start_recording("-c", "c")
        self.release(chosen, bystander)
        self.stop(recorder)
        stacks = self.folded()
        self.assertGreater(total(stacks, "planted", "parse_rows"), 100)
        self.assertFalse([path for path in stacks if path[0] == "bystander" or path[-1].endswith("_[k]")])


class Counting(ProfileCase):
    def test_tracepoint_timebase(self):
        self.record("--fail-on-loss", "--", self.planted, "open", 20, config=perf_config(
            timebase={"tracepoint": {"name": "raw_syscalls:sys_enter"}, "period": 1}, callstack_sampling={}, trace_command_only=True))
        self.assertEqual(total(self.folded(), "main", "load_settings"), 40)

    def test_followers(self):
        if not PERFETTO_DIR:
            self.skip("reading followers needs PERFETTO_DIR")
        self.record("--", "python3", "-c", "import mmap, time\nfor _ in range(5000): mmap.mmap(-1, 1)[0] = 1\n"
                    "while time.process_time() < 0.3: pass",
                    config=perf_config(timebase={"counter": "SW_CPU_CLOCK", "frequency": 1000},
                                       followers=[{"counter": "SW_PAGE_FAULTS", "name": "faults"}]))
        self.assert_perfetto_has_no_errors()
        self.assertGreater(self.ask_perfetto("SELECT sum(most) FROM (SELECT max(value) most FROM counter JOIN counter_track t "
                                             "ON t.id = track_id WHERE name = 'faults' GROUP BY t.id)"), 5000)

    def test_loss_is_counted(self):
        process = self.start_waiting(600)
        Path("c").write_text(json.dumps(perf_config(callstack_sampling={}, ring_buffer_pages=64, pids_to_trace=[process.pid])))
        recorder = self.start_recording("-c", "c", "--fail-on-loss", stderr=subprocess.PIPE, text=True)
        recorder.send_signal(signal.SIGSTOP)
        self.release(process)
        recorder.send_signal(signal.SIGCONT)
        self.assertRegex(recorder.communicate(timeout=TIMEOUT_S)[1], "linux.perf: lost .* events on CPU .*: kernel buffer")
        self.assertEqual(recorder.returncode, 3)

    def test_refusals(self):
        for arguments, config, message in (
            (("--sample-rate", "2000000000"), None, "above kernel.perf_event_max_sample_rate"),
            (("--sample-rate", "fast"), None, "not a rate"),
            (("--sample-rate", "0"), None, "not a rate"),
            (("--profile", "-F"), None, "needs a command"),
            (("--profile", "-P", "2000000000"), None, "no process 2000000000"),
            (("--profile", "-M", "8000"), None, "none of the CPUs"),
            ((), perf_config(timebase={"frequency": 5, "period": 5}), "not both"),
            ((), perf_config(timebase={"tracepoint": {"name": "sched/nothing"}}), 'no tracepoint "sched/nothing"'),
            ((), perf_config(timebase={"tracepoint": {"name": "sched/sched_switch", "filter": "what >"}}), "refuses the filter"),
            ((), perf_config(followers=[{"name": "nothing"}]), "give one of counter"),
            ((), perf_config(followers=[{"counter": "SW_PAGE_FAULTS"}] * 16), "15 followers at most"),
            ((), perf_config(ring_buffer_pages=3), "power of two"),
        ):
            with self.subTest(message):
                self.assertIn(message, self.record("-t", "1s", *arguments, config=config, status=2))


main()

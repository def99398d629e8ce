#!/usr/bin/python3 -B
"""--off-cpu: where threads block, for how long, and who wakes them."""

from profile_case import *

HOLD_US = 40000
RECORDINGS = 3


def needs_wakers(test):
    """Other work on the machine can use up the budget for wakers' stacks for a moment, so a miss is recorded again."""
    def run(self):
        for _ in range(RECORDINGS - 1):
            try:
                return test(self)
            except AssertionError as miss:
                print(f"{self.id()} missed: {miss}")
                Path("t").unlink(missing_ok=True)
                time.sleep(2)
        return test(self)

    return run


class OffCpu(ProfileCase):
    @needs_wakers
    def test_lock_wait(self):
        self.record("--fail-on-loss", "--off-cpu", "-F", "--", self.planted, "lock", 5)
        stacks = self.folded("--wakers")
        waited = total(stacks, "worker", "main", "handle_request", "[woken by]", "refresh_cache", "janitor")
        self.assertGreater(waited, 3 * HOLD_US)
        self.assertEqual(waited, total(stacks, "handle_request"))
        self.assertGreaterEqual(total(stacks, "janitor", "refresh_cache", "do_nanosleep_[k]"), 0.95 * 5 * HOLD_US)
        # Some kernels record nothing while certain threads run, and so miss a waking now and then.
        self.assertGreater(total(stacks, "janitor", "refresh_cache", "hrtimer_wakeup_[k]", "[interrupt]"), HOLD_US)
        # The function of the C library that unlocks has a name only in its debug symbols.
        self.assertRegex(self.run_probesctl("report", "waits", "t").out, r"handle_request \(.*lock\) <- refresh_cache \((.*unlock|futex_wake\))")
        if PERFETTO_DIR:
            self.assert_perfetto_has_no_errors()
            in_perfetto = self.ask_perfetto("SELECT sum(value) / 1000 FROM counter JOIN counter_track t ON t.id = track_id "
                                            "WHERE name = 'Off-CPU time'")
            self.assertAlmostEqual(in_perfetto, total(stacks), delta=len(stacks))

    @needs_wakers
    def test_long_blocks_of_a_busy_thread(self):
        """It switches far too often for a stack at each switch, and then waits for the lock."""
        self.record("--fail-on-loss", "--off-cpu", "-F", "--", self.planted, "lock", 8, 10000)
        run = self.run_probesctl("flame", "--wakers", "--format", "folded", "t")
        stacks = parse_folded(run.out)
        self.assertIn("short blocks of busy threads are estimated", run.err)
        self.assertGreater(total(stacks, "worker", "main", "handle_request", "refresh_cache", "janitor"), 4 * HOLD_US)
        self.assertGreater(total(stacks, "echo", "exchange"), 0)
        self.assertLess(Path("t").stat().st_size, 1 << 20)

    @needs_wakers
    def test_waker_outside_the_filter(self):
        sleeper = self.start_waiting(0)
        recorder = self.start_recording("--off-cpu", "-P", sleeper.pid)
        time.sleep(0.5)
        subprocess.run(["head", "-c1", "/dev/zero"], stdout=sleeper.stdin, check=True)
        self.assertEqual(recorder.wait(TIMEOUT_S), 0)
        stacks = self.folded("--wakers")
        self.assertGreater(total(stacks, "planted", "await_orders", "__libc_start_main", "[woken by]", "head"), 400000)
        self.assertEqual({path[0] for path in stacks}, {"planted"})

    def test_asleep_throughout(self):
        sleeper = self.start_waiting(0)
        self.record("--off-cpu", "-t", "300ms")
        self.assertGreater(total(self.folded("--off-cpu", "-P", str(sleeper.pid)), "main", "await_orders", "vfs_read_[k]"), 250000)
        self.assertRegex(self.run_probesctl("report", "waits", "-P", str(sleeper.pid), "t").out, r"(?s)Asleep throughout.*await_orders")


main()

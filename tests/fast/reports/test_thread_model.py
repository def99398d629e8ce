#!/usr/bin/python3 -B
"""What a trace cannot show is unknown, and is never counted as another state."""

from schedules import *

CLIENT, SERVER, OTHER = (7, "client"), (8, "server"), (9, "other")


class ThreadModel(ScheduleCase):
    def waits(self):
        return rows(self.summary()["top_wait"], "comm", "wait_ns")

    def runs(self):
        return rows(self.summary()["top_cpu"], "comm", "cpu_ns")

    def test_a_thread_outside_the_filter_gets_no_time(self):
        self.write(scope(followed=[CLIENT]),
                   bundle(0, run(0, IDLE, RUNNABLE, CLIENT), wake(1, CLIENT, SERVER), run(2, CLIENT, SLEEPING, SERVER),
                          wake(250, SERVER, CLIENT), run(251, SERVER, SLEEPING, CLIENT), run(252, CLIENT, SLEEPING, IDLE)))
        self.assertEqual((self.runs(), self.waits()), ([("client", 3 * MS)], [("client", MS)]))
        self.assertRegex(self.quiet_output("summary"), r"Filter +thread 7 and its children")

    def test_children_of_a_followed_thread_are_followed(self):
        self.write(scope(followed=[CLIENT]),
                   bundle(0, run(0, OTHER, SLEEPING, CLIENT), fork(1, CLIENT, SERVER), run(2, CLIENT, SLEEPING, SERVER),
                          run(7, SERVER, SLEEPING, OTHER)))
        self.assertEqual(self.runs(), [("server", 5 * MS), ("client", 2 * MS)])

    def test_a_thread_may_have_run_on_a_cpu_that_was_not_recorded(self):
        self.write(scope(cpus=[0]),
                   bundle(0, run(0, CLIENT, SLEEPING, OTHER), wake(1, OTHER, CLIENT), run(801, OTHER, SLEEPING, CLIENT),
                          wake(802, CLIENT, SERVER), wake(900, CLIENT, SERVER), run(900.024, CLIENT, SLEEPING, SERVER)))
        self.assertEqual(self.waits(), [("server", 24000)])

    def test_a_switch_that_the_kernel_omits(self):
        self.write(bundle(0, run(0, IDLE, RUNNABLE, OTHER), wake(1, OTHER, CLIENT), run(4, CLIENT, SLEEPING, IDLE),
                          wake(514, IDLE, CLIENT), run(517, IDLE, RUNNABLE, CLIENT), run(518, CLIENT, SLEEPING, IDLE)))
        self.assertEqual((self.runs(), self.waits()), ([("client", MS)], [("client", 3 * MS)]))
        self.assertEqual(rows(self.summary()["cpus"], "busy_ns", "unknown_ns"), [(MS, 4 * MS)])

    def test_an_event_shows_who_runs_after_an_omitted_switch(self):
        self.write(bundle(0, run(0, IDLE, RUNNABLE, OTHER), marker(at(4), 7, "x"), run(54, CLIENT, SLEEPING, IDLE)))
        self.assertEqual(rows(self.summary()["top_cpu"], "comm", "unfinished_ns", "unknown_ns"), [("client", 50 * MS, 4 * MS)])

    def test_a_waking_just_before_the_switch_out_counts(self):
        self.write(bundle(0, run(0, IDLE, RUNNABLE, CLIENT), run(1.002, CLIENT, SLEEPING, OTHER), run(51.002, OTHER, SLEEPING, CLIENT)),
                   bundle(1, run(0, IDLE, RUNNABLE, SERVER), wake(1, SERVER, CLIENT)))
        self.assertEqual(self.waits(), [("client", 50 * MS)])

    def test_a_waking_that_a_running_thread_used_up_does_not(self):
        self.write(bundle(0, run(0, IDLE, RUNNABLE, CLIENT), run(1.002, CLIENT, SLEEPING, OTHER), run(51, OTHER, SLEEPING, CLIENT)),
                   bundle(1, run(0, IDLE, RUNNABLE, SERVER), wake(1, SERVER, CLIENT), wake(50, SERVER, CLIENT)))
        self.assertEqual(self.waits(), [("client", MS)])

    def test_a_wait_that_ends_during_another_cpus_gap(self):
        self.write(bundle(0, run(0, IDLE, RUNNABLE, OTHER), wake(2, OTHER, CLIENT), run(50, OTHER, SLEEPING, CLIENT)),
                   bundle(1, run(1, IDLE, RUNNABLE, SERVER)),
                   bundle(1, run(90, SERVER, SLEEPING, IDLE), lost=True, previous_end=at(1)))
        self.assertEqual((self.runs()[0], self.waits()), (("other", 50 * MS), []))

    def test_filtered_switches_prove_nothing(self):
        self.write(scope(filters=[("sched/sched_switch", "next_prio < 100")]),
                   bundle(0, run(0, IDLE, RUNNABLE, CLIENT), run(50, CLIENT, SLEEPING, SERVER)))
        self.assertEqual(self.runs(), [])


if __name__ == "__main__":
    unittest.main()

#!/usr/bin/python3 -B
"""probesctl summary on traces small enough to work out on paper."""

import shlex
import unittest

from handmade import *

IDLE, ONE, TWO, THREE = (0, "swapper"), (7, "one"), (8, "two"), (9, "three")
US = 1000

# "one" runs for 100 us, is preempted by "two" for 300, and runs for 100 more. "three" is woken from
# CPU 0 at 150, and runs on CPU 1 from 400 to the end.
SCHEDULE = (
    bundle(0, switch(100 * US, IDLE, RUNNABLE, ONE), waking(150 * US, ONE, THREE), waking(197 * US, ONE, TWO),
           waking(198 * US, ONE, TWO), compact_switches((200 * US, PREEMPTED, TWO), (500 * US, SLEEPING, ONE), (600 * US, SLEEPING, IDLE))),
    bundle(1, switch(400 * US, IDLE, RUNNABLE, THREE), marker(1100 * US, 9, "end")),
)


def rows(threads, *keys):
    return [tuple(thread[key] for key in keys) for thread in threads]


class Summary(ReadingCase):
    def test_counts_and_times(self):
        self.write(*SCHEDULE, track(1, "Phases"), point(300 * US, 1, INSTANT, "x"))
        summary = self.summary()
        self.assertEqual(rows([summary], "start_ns", "duration_ns", "event_count"), [(100 * US, 1000 * US, 9)])
        self.assertEqual(rows(summary["events"], "name", "count"), [("sched_switch", 5), ("sched_waking", 3), ("print", 1)])
        self.assertEqual(summary["tracks"], [{"name": "Phases", "count": 1}])
        self.assertEqual(rows(summary["cpus"], "cpu", "events", "busy_ns", "activity"),
                         [(0, 7, 500 * US, self.about([100] * 25 + [0] * 25)), (1, 2, 700 * US, self.about([0] * 15 + [100] * 35))])
        self.assertEqual(rows(summary["top_cpu"], "comm", "cpu_ns", "unfinished_ns", "runs"),
                         [("three", 0, 700 * US, 0), ("two", 300 * US, 0, 1), ("one", 200 * US, 0, 2)])
        self.assertEqual(rows(summary["top_wait"], "comm", "wait_ns", "waits"),
                         [("one", 300 * US, 1), ("three", 250 * US, 1), ("two", 3 * US, 1)])
        self.assertEqual(rows(summary["wakeups"]["histogram"], "from_ns", "below_ns", "count"),
                         [(2 * US, 4 * US, 1), (128 * US, 256 * US, 1)])
        self.assertEqual(summary["wakeups"]["worst"][0], {
            "pid": 9, "tgid": None, "comm": "three", "ts": 150 * US, "latency_ns": 250 * US, "cpu": 1,
            "waker": {"pid": 7, "tgid": None, "comm": "one"}, "ran_after": {"pid": 0, "tgid": None, "comm": "<idle>"}})

    def about(self, percentages):
        """A strip's edges are blurred by the width of a bucket."""
        class Near(list):
            def __eq__(self, other):
                return len(self) == len(other) and all(abs(a - b) <= 3 for a, b in zip(self, other))

        return Near(percentages)

    def test_the_text_leads_to_the_worst_moment(self):
        self.write(*SCHEDULE)
        lines = [" ".join(line.split()) for line in self.quiet_output("summary", "--top", "1").splitlines()]
        for line in ("Duration 1.000 ms, from 0.000100000 to 0.001100000", "Lost nothing", "5 55.6% sched/sched_switch",
                     "300.000 us 1 300.000 us one-7", "250.000 us 0.000150000 1 three-9 <idle>-0", "and 1 more; see --top"):
            self.assertIn(line, lines)
        self.assertNotIn("two-8", "".join(lines))
        moment = self.run_probesctl(*shlex.split(lines[-1])[1:]).out
        self.assertRegex(moment, r"(?s)sched_waking: comm=three .* ==> next_comm=three")

    def test_the_suggestion_runs_whatever_the_file_is_called(self):
        for name in ("-t", "it's a trace"):
            Path(name).write_bytes(b"".join(SCHEDULE))
            suggestion = self.run_probesctl("summary", "--", name).out.splitlines()[-1]
            self.assertIn("sched_waking", self.run_probesctl(*shlex.split(suggestion)[1:]).out)

    def test_the_worst_are_kept_out_of_many(self):
        latencies = [(i * 37) % 101 for i in range(101)]
        self.write(bundle(0, *(waking(1000 * i, IDLE, ONE) + switch(1000 * i + latency, IDLE, RUNNABLE, ONE) +
                               switch(1000 * i + 500, ONE, SLEEPING, IDLE) for i, latency in enumerate(latencies, 1))))
        self.assertEqual(rows(self.summary("--top", "3")["wakeups"]["worst"], "latency_ns"), [(100,), (99,), (98,)])

    def test_a_reused_id_is_another_thread(self):
        again = (7, "again")
        self.write(bundle(0, switch(10, IDLE, RUNNABLE, ONE), switch(40, ONE, 0x10, TWO), event(45, 8, 235, numbered(7, "again", 0)),
                          switch(50, TWO, SLEEPING, again), switch(70, again, SLEEPING, IDLE)))
        self.assertEqual(rows(self.summary()["top_cpu"], "pid", "comm", "cpu_ns", "wait_ns"),
                         [(7, "one", 30, 0), (7, "again", 20, 5), (8, "two", 10, 0)])

    def test_sched_wakeup_stands_in_for_sched_waking(self):
        self.write(bundle(0, switch(10, ONE, SLEEPING, IDLE), waking(20, IDLE, ONE, number=17), switch(27, IDLE, RUNNABLE, ONE)))
        self.assertEqual(rows(self.summary()["wakeups"]["worst"], "ts", "latency_ns"), [(20, 7)])

    def test_a_ring_counts_from_when_every_cpu_has_events(self):
        self.write(bundle(0, switch(10, IDLE, RUNNABLE, ONE), switch(60, ONE, SLEEPING, TWO), switch(90, TWO, SLEEPING, IDLE), previous_end=5),
                   bundle(1, marker(55, 9, "x"), previous_end=50))
        summary = self.summary()
        self.assertEqual(summary["scheduling_from_ns"], 50)
        self.assertEqual(rows(summary["top_cpu"], "comm", "cpu_ns", "unfinished_ns"), [("two", 30, 0), ("one", 0, 10)])
        self.assertRegex(self.quiet_output("summary"), r"\n +0 +3 +100.0% ")

    def test_losses_are_placed_and_leave_time_unknown(self):
        self.write(bundle(0, switch(10, IDLE, RUNNABLE, ONE), waking(20, ONE, TWO)), loss(85, 0, 12),
                   bundle(0, compact_switches((90, SLEEPING, TWO)), lost=True, previous_end=20))
        summary = self.summary()
        self.assertEqual(summary["lost"], {
            "events": 12, "is_exact": True, "loss_count": 1, "gap_count": 1, "gaps": [{"ts": 90, "cpu": 0, "since": 20}],
            "losses": [{"ts": 85, "cpu": 0, "count": 12, "stage": "kernel buffer", "source": "linux.ftrace"}]})
        self.assertEqual(rows(summary["top_cpu"], "comm", "cpu_ns", "unfinished_ns", "unknown_ns"), [("one", 0, 10, 70)])
        self.assertEqual(summary["wakeups"]["count"], 0)
        self.assertRegex(self.quiet_output("summary"), r"(?s)Lost +12 events.* 12.5% +87.5% ")

    def test_it_takes_the_shared_filters(self):
        self.write(*SCHEDULE)
        self.assertEqual(rows(self.summary("--comm", "one")["top_cpu"], "comm", "cpu_ns"), [("one", 200 * US)])
        self.assertEqual(rows(self.summary("-M", "1")["top_cpu"], "comm"), [("three",)])
        window = self.summary("--from", "0.00025", "--to", "0.00035")
        self.assertEqual((window["duration_ns"], rows(window["top_cpu"], "comm", "cpu_ns")), (100 * US, [("two", 100 * US)]))

    def test_perfettos_losses_come_from_its_statistics(self):
        def statistics(phase, overrun):
            return packet(field(34, field(1, phase), field(2, field(1, 1), field(3, overrun))))

        self.write(statistics(1, 5), bundle(1, marker(1, 7, "x"), beside=field(42, 1)), statistics(2, 45))
        self.assertEqual(rows(self.summary()["lost"]["losses"], "ts", "cpu", "count"), [(None, 1, 40)])
        self.write(bundle(1, marker(1, 7, "x")), bundle(1, marker(2, 7, "x"), beside=field(42, 1)))
        self.assertEqual(rows(self.summary()["lost"]["losses"], "stage", "count"), [("trace buffer", None)])

    def test_traces_without_switches_or_events(self):
        self.write(bundle(0, marker(1, 7, "x"), marker(1000, 7, "x")))
        self.assertRegex(self.quiet_output("summary"), r"(?s)\|@ +@\|.*need sched_switch")
        self.write(system())
        self.assertEqual(rows([self.summary()], "duration_ns", "event_count", "cpus"), [(0, 0, [])])

    def test_the_first_releases_trace(self):
        self.write((SOURCE_DIR / "tests/released/format-1/trace.pftrace").read_bytes())
        self.assertEqual(self.summary()["event_count"], 10030)
        self.assertEqual(sum(record["type"] == "event" for record in self.records()), 10030)


if __name__ == "__main__":
    unittest.main()

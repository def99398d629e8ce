#!/usr/bin/python3 -B
"""The table that all reports share, and diff, by way of the report runqueue."""

from schedules import *

HOG, FIRST, SECOND = (5, "hog"), (7, "worker"), (8, "worker")


def waits(thread, lengths, start=0, period=None):
    """Each wait is behind the hog, and is followed by a run of 10 us."""
    events = []
    for length in lengths:
        events += [wake(start, HOG, thread), run(start + length, HOG, RUNNABLE, thread), run(start + length + 0.01, thread, SLEEPING, HOG)]
        start += period or length + 1
    return events


def schedule(*events, until):
    return bundle(0, run(-1, IDLE, RUNNABLE, HOG), *events, run(until, HOG, SLEEPING, IDLE))


class Table(ScheduleCase):
    def test_percentiles_histogram_and_worst_cases(self):
        lengths = [1 + (i * 37) % 100 for i in range(100)]
        self.write(schedule(*waits(FIRST, lengths), until=6000))
        table = self.table("runqueue", "waits", "--comm", "worker", "--top", "2")
        (row,) = table["rows"]
        self.assertEqual(rows([row], "comm", "pid", "count", "total_ns", "max_ns"), [("worker", 7, 100, 5050 * MS, 100 * MS)])
        for percent in (50, 90, 99):
            self.assertAlmostEqual(row[f"p{percent}_ns"], percent * MS, delta=percent * MS / 100)
        self.assertEqual(rows(table["worst"], "duration_ns"), [(100 * MS,), (99 * MS,)])
        for each in table["histogram"]:
            self.assertEqual(each["count"], sum(each["from_ns"] <= length * MS < each["below_ns"] for length in lengths))
        behind = self.table("runqueue", "behind", "--comm", "worker")["rows"]
        self.assertEqual([(each["behind"]["comm"], each["total_ns"]) for each in behind], [("hog", 5050 * MS)])

    def test_groupings(self):
        self.write(threads((7, "worker", 7), (8, "worker", 7)), schedule(*waits(FIRST, [1, 2]), *waits(SECOND, [7], 10), until=30))
        for grouping, key, expected in (("thread", "pid", [(8, 7 * MS, 7 * MS), (7, 3 * MS, MS)]), ("process", "tgid", [(7, 10 * MS, 2 * MS)]),
                                        ("name", "comm", [("worker", 10 * MS, 2 * MS)])):
            table = self.table("runqueue", "waits", "--comm", "work*", "--by", grouping)
            self.assertEqual(rows(table["rows"], key, "total_ns", "p50_ns"), expected)

    def test_rows_that_tie_stay_in_the_order_of_their_first_cases(self):
        hogs = [(20 + i, f"hog{i}") for i in range(8)]
        self.write(schedule(*(each for i, hog in enumerate(hogs) for each in (
            run(10 * i, HOG, SLEEPING, hog), wake(10 * i + 1, hog, FIRST), run(10 * i + 2, hog, SLEEPING, FIRST),
            run(10 * i + 3, FIRST, SLEEPING, HOG))), until=100))
        behind = self.table("runqueue", "behind", "--comm", "worker")["rows"]
        self.assertEqual([(each["behind"]["comm"], each["total_ns"]) for each in behind], [(name, MS) for _, name in hogs])

    def test_times_keep_the_cases_that_overlap_them(self):
        self.write(schedule(*waits(FIRST, [2, 4, 6], period=10), until=40))
        table = self.table("runqueue", "waits", "-P", "7", "--from", "1.012", "--to", "1.013")
        self.assertEqual(rows(table["rows"], "count", "total_ns"), [(1, 4 * MS)])

    def test_names_stay_text(self):
        self.write(schedule(*waits((7, b"a\x1b[2J\xff\n"), [1]), until=5))
        self.assertIn("a\\x1b[2J", text := self.quiet_output("report"))
        self.assertNotIn("\x1b", text)

    def test_mistakes_are_named(self):
        self.write(bundle(0, marker(1, 7, "x")))
        self.assertIn("--preset sched", self.run_probesctl("report", "runqueue", "t", status=1).err)
        self.assertIn('did you mean "runqueue"', self.run_probesctl("report", "runqeue", "t", status=2).err)
        self.assertIn("takes one file", self.run_probesctl("report", "runqueue", status=2).err)
        self.assertIn("--by takes", self.run_probesctl("report", "--by", "colour", "t", status=2).err)


class Diff(ScheduleCase):
    def changes(self, before, after):
        Path("before").write_bytes(before)
        self.write(after)
        return strict_json(self.run_probesctl("diff", "--json", "before", "t").out)["changes"]

    def test_a_longer_trace_with_other_ids_and_jitter_is_no_change(self):
        self.assertEqual(self.changes(schedule(*waits(FIRST, [1, 3] * 50, period=10), until=1000),
                                      schedule(*waits(SECOND, [1.2, 2.9, 2.2] * 100, period=10), until=3000)), [])
        self.assertIn("No change", self.run_probesctl("diff", "before", "t").out)

    def test_the_largest_change_comes_first(self):
        other = (9, "other")
        before = schedule(*waits(FIRST, [1] * 50, period=10), *waits(other, [0.1] * 50, 500, 10), until=1000)
        after = schedule(*waits(SECOND, [8] * 100, period=10), *waits(other, [1] * 100, 1000, 10), until=2000)
        changes = [each for each in self.changes(before, after) if each["table"] == "waits"]
        self.assertEqual(rows(changes, "what", "measure"), [("worker", "median"), ("other", "median")])
        self.assertAlmostEqual(changes[0]["after"] / changes[0]["before"], 8, delta=0.1)

    def test_traces_with_nothing_in_common(self):
        Path("before").write_bytes(system())
        self.write(schedule(until=1))
        self.assertIn("nothing in common", self.run_probesctl("diff", "before", "t", status=1).err)


if __name__ == "__main__":
    unittest.main()

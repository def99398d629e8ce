#!/usr/bin/python3 -B
"""probesctl report spans, on traces with planted durations."""

import os
import sys
import unittest

sys.path.append(os.environ["PROBESD_SOURCE_DIR"] + "/tests/fast/reading")
from handmade import *

ENTRY, RETURN = 1, 2


def call(time, pid, name, edge):
    return event(time, pid, 542, numbered(name, edge))


class Spans(ReadingCase):
    def report(self, *arguments):
        """The count and the total of each span."""
        (report,) = strict_json(self.run_probesctl("report", "spans", "--json", *arguments, "t").out)["reports"]
        (self.table,), self.notes = report["tables"], report["notes"]
        return {row["span"]: (row["count"], row["total_ns"]) for row in self.table["rows"]}

    def test_markers_nest_in_each_thread_and_across_cpus(self):
        self.write(bundle(0, marker(100, 5, "B|5|frame\n"), marker(110, 5, "B|5|draw|fast"), marker(120, 6, "B|5|frame"), marker(500, 6, "E")),
                   bundle(1, marker(90, 5, "E|5"), marker(140, 5, "E|5\n"), marker(200, 5, "E"), marker(600, 5, "B|5|open")))
        self.assertEqual(self.report(), {"frame": (2, 480), "draw|fast": (1, 30)})
        self.assertEqual((self.table["worst"][0]["pid"], self.table["worst"][0]["ts"]), (6, 120))
        self.assertRegex(self.notes[0], r"lacks their ends: 1\.$")
        self.assertEqual(self.report("-P", "6"), {"frame": (1, 380)})

    def test_asynchronous_markers_pair_by_cookie(self):
        texts = "S|5|load|1", "S|5|load|2", "F|5|load|1", "G|5|disk|read|1", "F|6|load|2", "H|5|disk|1", "F|5|load|2"
        self.write(bundle(0, *(marker(10 * step, 5 + step, text) for step, text in enumerate(texts, 1))))
        self.assertEqual(self.report(), {"load": (2, 70), "read": (1, 20)})

    def test_nothing_is_paired_across_a_gap(self):
        self.write(bundle(0, marker(100, 5, "B|5|cut"), marker(110, 5, "S|5|cut|1")),
                   bundle(0, marker(900, 5, "E"), marker(905, 5, "F|5|cut|1"), marker(910, 5, "B|5|whole"), marker(917, 5, "E"),
                          lost=True, previous_end=110))
        self.assertEqual(self.report(), {"whole": (1, 7)})

    def test_calls_of_the_first_format_pair_by_name(self):
        self.write(bundle(0, call(100, 5, "outer", ENTRY), call(110, 5, "missed", ENTRY), call(120, 5, "outer", ENTRY),
                          call(125, 5, "outer", RETURN), call(130, 5, "stray", RETURN), call(200, 5, "outer", RETURN)))
        self.assertEqual(self.report(), {"outer": (2, 105)})

    def test_slices_of_plugins_and_of_configured_spans(self):
        self.write(track(1, "Plugin"), track(2, "request"), point(100, 1, BEGIN, "poll"), point(130, 1, END),
                   point(500, 2, END, "request", duration_ns=450, thread=7, key=42))
        self.assertEqual(self.report(), {"poll": (1, 30), "request": (1, 450)})
        worst = self.table["worst"][0]
        self.assertEqual((worst["pid"], worst["ts"], worst["detail"]), (7, 50, "key=42"))
        self.assertEqual(self.notes, [])


if __name__ == "__main__":
    unittest.main()

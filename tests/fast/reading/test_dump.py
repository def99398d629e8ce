#!/usr/bin/python3 -B
"""What probesctl dump shows, and in what order."""

import random
import unicodedata
import unittest

from handmade import *

IDLE, ONE, TWO = (0, "swapper/0"), (7, "one"), (8, "two")


class Order(ReadingCase):
    def test_cpus_that_lie_far_apart_are_merged(self):
        padding = "x" * 1000
        by_cpu = [[bundle(cpu, *(marker(3 * (100 * part + i) + cpu, 7, padding) for i in range(100))) for part in range(6)]
                  for cpu in (2, 0, 1)]
        one_after_another = [each for bundles in by_cpu for each in bundles]
        in_turns = [each for bundles in zip(*by_cpu) for each in bundles]
        for packets in (one_after_another, in_turns, map(deflated, one_after_another), [deflated(*in_turns)],
                        reversed(in_turns)):
            self.write(*packets)
            self.assertEqual([(record["ts"], record["cpu"]) for record in self.records()],
                             [(time, time % 3) for time in range(1800)])

    def test_track_events_may_be_written_in_any_order(self):
        times = list(range(1, 20000))
        random.Random(1).shuffle(times)
        self.write(*(point(time, 5, COUNTER, value=time) for time in times), track(5, "late"))
        self.assertEqual([(record["ts"], record["track"], record["value"]) for record in self.records()],
                         [(time, "late", time) for time in range(1, 20000)])

    def test_columns_join_the_bundle_before_them(self):
        self.write(bundle(0, switch(10, IDLE, RUNNABLE, ONE), marker(25, 8, "between")),
                   bundle(0, compact_switches((20, SLEEPING, TWO), (30, PREEMPTED, ONE))))
        self.assertEqual([(record["ts"], record["comm"], record.get("state")) for record in self.records()],
                         [(10, "<idle>", "R"), (20, "one", "S"), (25, "two", None), (30, "two", "R+")])

    def test_other_clocks_are_brought_to_the_boot_clock(self):
        readings = packet(field(6, field(1, numbered(5, 100)), field(1, numbered(6, 5000))))
        self.write(bundle(0, field(5, 2), field(6, 10), field(7, 1000), marker(15, 7, "global")),
                   bundle(1, field(5, 4), marker(103, 7, "raw")), bundle(2, marker(2000, 7, "boot")), readings)
        self.assertEqual(self.times(), [1005, 2000, 5003])

    def test_symbols_are_those_of_the_sequence_at_that_place(self):
        def defining(name):
            return field(13, 1) + field(12, field(26, numbered(1, name)))

        def call(cpu, time, beside=b""):
            return bundle(cpu, event(time, 7, 437, numbered(0, 1)), sequence=2, beside=beside)

        self.write(call(0, 40, defining("old")), call(1, 10), call(0, 50, defining("new")), call(1, 20))
        self.assertEqual([record["fields"]["func"] for record in self.records()], ["old", "new", "old", "new"])

    def test_an_interrupts_handler_is_a_symbol(self):
        self.write(bundle(0, event(1, 7, 36, numbered(9, "acpi", 1)), beside=field(12, field(26, numbered(1, "acpi_irq")))))
        self.assertEqual(self.records()[0]["fields"]["handler"], "acpi_irq")

    def test_time_that_goes_back_within_a_bundle_is_admitted(self):
        self.write(bundle(0, marker(20, 7, "a"), marker(10, 7, "b")))
        self.assertIn("1 events are out of order", self.run_probesctl("dump", "t").err)


class Text(ReadingCase):
    def test_a_line_is_laid_out_like_the_kernels(self):
        self.write(bundle(3, switch(12_000_000_345, ONE, 2, TWO)))
        self.assertEqual(self.quiet_output("dump"),
                         "             one-7       [003]    12.000000345: sched_switch: prev_comm=one prev_pid=7 "
                         "prev_prio=120 prev_state=D ==> next_comm=two next_pid=8 next_prio=120\n")

    def test_states_follow_the_kernels_version(self):
        for release, state, word in (("6.1.0", 0x80, "I"), ("4.9.1", 0x1000, "R+"), ("4.4.0", 0x100, "W"), ("6.1.0", 0x302, "D+|0x200")):
            self.write(system(release), bundle(0, switch(1, ONE, state, TWO)))
            self.assertIn(f" prev_state={word} ", self.lines()[0])

    def test_names_follow_renames_and_descriptions(self):
        self.write(bundle(0, marker(1, 9, "a"), marker(2, 5, "b"), marker(2, 6, "c"), switch(3, IDLE, RUNNABLE, ONE),
                          event(4, 7, 236, numbered(7, "one", "new")), compact_switches((5, SLEEPING, IDLE))),
                   threads((9, "described", 9)), packet(field(120, numbered(6, "imported"))))
        records = self.records()
        self.assertEqual([record["comm"] for record in records], ["described", None, "imported", "<idle>", "new", "new"])
        self.assertEqual(records[-1]["fields"]["prev_comm"], "new")

    def test_system_calls_are_named_only_for_this_kind_of_machine(self):
        enter = event(1, 7, 329, field(1, 435), field(2, 16), field(2, 2**64 - 1))
        self.write(system(), bundle(0, enter))
        self.assertEqual(self.lines(), ["<...>-7 [000] 0.000000001: sys_enter: id=435 (clone3) args=0x10,0xffffffffffffffff"])
        self.write(system(machine="m68k"), bundle(0, enter))
        self.assertIn("id=435 args", self.lines()[0])

    def test_a_stack_has_a_frame_on_each_line(self):
        self.write(bundle(0, event(1, 7, 70000, numbered("inner+0x1\nouter+0x2", 2)),
                          descriptor(70000, "ftrace", "kernel_stack", ("caller", STRING), ("size", INT64))))
        self.assertEqual(self.lines(), ["<...>-7 [000] 0.000000001: kernel_stack: size=2", "=> inner+0x1", "=> outer+0x2"])
        self.assertEqual(self.records()[0]["fields"], {"caller": ["inner+0x1", "outer+0x2"], "size": 2})

    def test_a_function_graph_is_indented_and_timed(self):
        self.write(bundle(0, event(10, 7, 437, numbered(1, 1)), event(1510, 7, 438, numbered(10, 1, 1, 0, 1510)),
                          beside=field(12, field(26, numbered(1, "vfs_read")))))
        self.assertEqual([line.split("funcgraph_")[1] for line in self.quiet_output("dump").splitlines()],
                         ["entry:             |   vfs_read() {", "exit:     1.500 us |   } /* vfs_read */"])

    def test_numbers_of_every_length(self):
        numbers = [base**power + step for base, most in ((10, 18), (2, 62)) for power in range(most + 1) for step in (-1, 0, 1)]
        numbers += [random.Random(seed).getrandbits(seed % 62 + 1) for seed in range(2000)]
        self.write(bundle(0, descriptor(70000, "g", "e", ("value", INT64), ("flags", UINT64)),
                          *(event(number, 7, 70000, numbered(-number, number)) for number in sorted(numbers))))
        self.assertEqual(self.lines(), [f"<...>-7 [000] {number // 10**9}.{number % 10**9:09}: e: value={-number} flags={number:#x}"
                                        for number in sorted(numbers)])

    def test_tracks_are_shown_beside_the_kernels_events(self):
        self.write(track(1, "Phases"), track(2, "depth"), point(1000, 1, BEGIN, "load", file="a", size=-3),
                   point(1500, 1, BEGIN, "parse"), point(2000, 1, END), point(4000, 1, END), point(4500, 1, END),
                   point(2500, 2, COUNTER, value=0.1), bundle(0, marker(3000, 7, "I|0|plain\n")),
                   packet(field(8, 5000), field(46, field(1, "stall"))))
        self.assertEqual(self.lines(), [
            "Phases 0.000001000: begin: load file=a size=-3", "Phases 0.000001500: begin: parse",
            "Phases 0.000002000: end: parse (500 ns)", "depth 0.000002500: counter: 0.1",
            "<...>-7 [000] 0.000003000: print: plain", "Phases 0.000004000: end: load (3.000 us)",
            "Phases 0.000004500: end:", "Trigger 0.000005000: instant: stall"])
        self.assertEqual(self.records("--from", "0.000004")[0],
                         {"type": "end", "ts": 4000, "track": "Phases", "name": "load", "dur": 3000, "fields": {}})

    def test_losses_are_shown_where_they_happened(self):
        self.write(bundle(1, marker(10, 7, "before")), bundle(1, marker(50, 7, "after"), lost=True, previous_end=10),
                   bundle(0, marker(30, 7, "elsewhere")), loss(40, 1, 12))
        self.assertEqual(self.lines()[2:], ["*** LOST *** [001] 0.000000040: lost: 12 events: kernel buffer (linux.ftrace)",
                                            "*** LOST *** [001] 0.000000050: gap: events are missing since 0.000000010",
                                            "<...>-7 [001] 0.000000050: print: after"])
        self.assertEqual(self.times("-e", "lost"), [40, 50])
        self.assertEqual(self.times("--pid", "1"), [40, 50])
        self.assertEqual(self.times("--cpu", "0"), [30])


class HostileText(ReadingCase):
    NASTY = b'\x1b[2J\r\n\x7f"\\' + "\x9b\u202e\u2066\u2028é".encode() + b"\xff\xed\xa0\x80\xc3"

    def test_no_control_character_comes_out_of_any_place(self):
        nasty = self.NASTY
        self.write(system(nasty, nasty), threads((9, nasty, 9)), track(1, nasty), track(2, "Lost data"),
                   packet(field(8, 1), field(11, field(9, BEGIN), field(11, 1), field(23, nasty), field(4, field(10, nasty), field(6, nasty)))),
                   point(9, 1, END), point(2, 2, INSTANT, "lost", source=nasty, stage=nasty, cpu=0, count=1),
                   bundle(0, descriptor(70000, nasty, nasty, (nasty, STRING)), event(1, 9, 70000, numbered(nasty)),
                          waking(2, (9, nasty), (7, nasty)), switch(3, (9, nasty), RUNNABLE, (7, nasty)), marker(4, 7, nasty),
                          event(5, 7, 437, numbered(0, 1)), beside=field(12, field(26, numbered(1, nasty)))))
        for arguments in (["dump"], ["dump", "--json"], ["summary"], ["summary", "--json"]):
            output = self.quiet_output(*arguments)
            self.assertEqual({character for character in output if unicodedata.category(character) in ("Cc", "Cf", "Zl")}, {"\n"})
        self.assertEqual(len(self.lines()), 8)
        self.assertEqual(len(self.records()), 8)
        self.assertTrue(self.summary()["kernel"].startswith('\x1b[2J\r\n\x7f"\\\x9b'))

    def test_text_stays_readable(self):
        self.write(bundle(0, marker(1, 7, self.NASTY)))
        self.assertTrue(self.lines()[0].endswith(r'\x1b[2J\x0d\n\x7f"\\u009b\u202e\u2066\u2028é\xff\xed\xa0\x80\xc3'))
        self.assertEqual(self.records()[0]["fields"]["buf"], self.NASTY.decode(errors="replace"))

    def test_long_text_is_not_split_within_a_character(self):
        text = "a𝄞é\0€" * 50000
        self.write(bundle(0, marker(1, 7, text)))
        self.assertEqual(self.records()[0]["fields"]["buf"], text)

    def test_numbers_that_json_readers_would_round_are_strings(self):
        values = (2**53 - 1, 2**64 - 1, -(2**63), b"\0\xff")
        self.write(bundle(0, descriptor(70000, "g", "e", ("a", UINT64), ("b", UINT64), ("c", INT64), ("d", BYTES)),
                          event(1, 7, 70000, numbered(*values))),
                   track(1, "c"), point(2, 1, COUNTER, value=float("nan")), point(3, 1, COUNTER, value=float("-inf")))
        first, *counters = self.records()
        self.assertEqual(first["fields"], {"a": 2**53 - 1, "b": str(2**64 - 1), "c": str(-(2**63)), "d": "00ff"})
        self.assertEqual([counter["value"] for counter in counters], ["nan", "-inf"])


class Filters(ReadingCase):
    START = 9_000_000_000_000_000  # where a double no longer has room for nanoseconds

    def setUp(self):
        super().setUp()
        at = self.START
        wide = field(1, "wide"), field(2, field(1, "n"), field(5, 3))
        self.write(threads((8, "two", 80)), track(1, "Phases"), point(at + 6, 1, INSTANT, "x"),
                   bundle(0, switch(at + 1, IDLE, RUNNABLE, ONE), waking(at + 2, ONE, TWO), marker(at + 3, 7, "m")),
                   bundle(2, marker(at + 4, 8, "m"), event(at + 5, 9, 327, *wide)))

    def test_each_filter(self):
        for arguments, expected in {
            "-e sched_switch": [1], "-e sched/sched_waking": [2], "-e sched:sched_waking": [2], "-e sched": [1, 2],
            "-e sched/*": [1, 2], "-e *wak* -e print": [2, 3, 4], "-e sched_switch,Phases": [1, 6], "-e track/*": [6],
            "-e any/wide": [5], "--pid 7": [1, 2, 3], "--pid 80": [2, 4], "--pid 0,9": [1, 5], "--cpu 1-2": [4, 5],
            "--cpu 0 -e print": [3], "--pid 8 -e print,track": [4, 6], "--from 9000000.000000003": [3, 4, 5, 6],
            "--from 9000000.000000003 --to 9000000.000000003": [3], "--to +0": [1], "--from +0.002us --to +1s": [3, 4, 5, 6],
        }.items():
            with self.subTest(arguments):
                self.assertEqual([time - self.START for time in self.times(*arguments.split())], expected)

    def test_a_name_that_matches_nothing_is_pointed_out(self):
        run = self.run_probesctl("dump", "-e", "sched/sched_swich", "t")
        self.assertEqual(run.out, "")
        self.assertIn('did you mean "sched_switch"', run.err)

    def test_an_empty_result_is_explained(self):
        for arguments, message in {"--to 0.5": "the trace begins at 9000000.000000001", "--from +1s": "the trace begins at",
                                   "--pid 99": "nothing passes", "--cpu 1": "nothing passes"}.items():
            with self.subTest(arguments):
                run = self.run_probesctl("dump", *arguments.split(), "t")
                self.assertEqual(run.out, "")
                self.assertIn(message, run.err)
        self.assertEqual(self.quiet_output("dump", "-e", "lost"), "")
        self.write(system())
        self.assertIn("the trace has no events\n", self.run_probesctl("dump", "t").err)

    def test_mistakes_are_explained(self):
        for arguments, message in {"--pid me": "not the id", "--cpu 3-1": "not a list of CPUs", "--from soon": "not a time",
                                   "--from 2 --to 1": "later than", "-e a,": "lacks the name", "u": "takes one file",
                                   "--jsno": "did you mean"}.items():
            with self.subTest(arguments):
                self.assertIn(message, self.run_probesctl("dump", *arguments.split(), "t", status=2).err)


if __name__ == "__main__":
    unittest.main()

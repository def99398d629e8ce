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

    def test_a_time_is_converted_by_the_last_reading_before_it(self):
        def readings(clock, boot):
            return field(5, 2), field(6, clock), field(7, boot)

        self.write(bundle(0, *readings(100, 1100), marker(50, 7, "a"), marker(190, 7, "b"), sequence=2),
                   bundle(1, field(5, 2), marker(150, 7, "c"), marker(250, 7, "d"), sequence=2),
                   bundle(0, *readings(200, 1170), marker(195, 7, "e"), marker(210, 7, "f"), marker(230, 7, "g"), sequence=2))
        self.assertEqual([(record["ts"], record["fields"]["buf"]) for record in self.records()],
                         [(1050, "a"), (1150, "c"), (1180, "f"), (1190, "b"), (1195, "e"), (1200, "g"), (1220, "d")])

    def test_packets_whose_state_is_lost_are_skipped(self):
        def instant(time, *flags):
            return packet(field(8, time), field(11, field(9, INSTANT), field(11, 1)), *flags, sequence=2)

        needs, clears, dropped = field(13, 2), field(13, 1), field(42, 1)
        self.write(track(1, "t"), loss(9, 0, 1), instant(1, needs), instant(2), instant(3, clears), instant(4, needs),
                   instant(5, needs, dropped), instant(6), instant(7, needs), instant(8, clears))
        self.assertEqual(self.times(), [2, 3, 4, 6, 8, 9])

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

    def test_system_calls_are_named_as_on_the_machine_that_was_recorded(self):
        enter = event(1, 7, 329, field(1, 435), field(2, 16), field(2, 2**64 - 1))
        self.write(system(), bundle(0, enter))
        self.assertEqual(self.lines(), ["<...>-7 [000] 0.000000001: sys_enter: id=435 (clone3) args=0x10,0xffffffffffffffff"])
        for machine, name in (("x86_64", "writev"), ("i686", "getpid"), ("aarch64", "epoll_create1")):
            self.write(system(machine=machine), bundle(0, event(1, 7, 330, numbered(20, 1 << 40))))
            self.assertEqual(self.records()[0]["syscall"], name)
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


class Types(ReadingCase):
    NUMBER, HEXADECIMAL, OCTAL, DEVICE, IP_ADDRESS, WITHHELD = 0, 1, 2, 6, 7, 12

    def write_values(self, fields, *rows):
        self.write(bundle(0, descriptor(70000, "g", "e", *((each[0], UINT64) for each in fields)), event_type("g", "e", *fields),
                          *(event(time, 7, 70000, numbered(*row)) for time, row in enumerate(rows, 1))))
        return [line.split(" e: ")[1] for line in self.lines()]

    def test_names_take_the_place_of_the_numbers_that_they_tell(self):
        fields = [("state", self.NUMBER, 4, 1, name_table(0xffffffff, {7: "CLOSE", 0xffffffff: "NONE"})),
                  ("gfp", self.HEXADECIMAL, 4, 0, name_table(0xffffffff, {6: "BOTH", 2: "ONE", 8: "ZERO"}, True, "none"))]
        self.assertEqual(self.write_values(fields, (7, 14), (8, 0x42), (0xffffffff, 0), (0xfffffffe, 0x40)),
                         ["state=CLOSE gfp=BOTH|ZERO", "state=8 gfp=ONE|0x40", "state=NONE gfp=0x0 (none)", "state=-2 gfp=0x40 (none)"])
        first, second, *_ = self.records()
        self.assertEqual((first["fields"], first["names"]), ({"state": 7, "gfp": 14}, {"state": "CLOSE", "gfp": "BOTH|ZERO"}))
        self.assertEqual(second["names"], {"gfp": "ONE|0x40"})

    def test_a_name_may_depend_on_another_field(self):
        tables = [name_table(0xff, {1: name}, condition=("isa", 0xff, isa, isa)) for isa, name in ((1, "VMX"), (2, "SVM"))]
        self.assertEqual(self.write_values([("reason", self.NUMBER, 1, 0, *tables), ("isa", self.NUMBER, 1, 0)], (1, 1), (1, 2), (1, 3)),
                         ["reason=VMX isa=1", "reason=SVM isa=2", "reason=1 isa=3"])

    def test_the_type_decides_and_not_the_fields_name(self):
        fields = [("dev", self.NUMBER, 4, 0), ("flags", self.NUMBER, 8, 0), ("a", self.DEVICE, 4, 0), ("b", self.IP_ADDRESS, 4, 0),
                  ("c", self.OCTAL, 2, 0), ("d", self.WITHHELD, 8, 0)]
        self.assertEqual(self.write_values(fields, (2049, 2**50, 2049, 0x100007f, 0o644, 0)),
                         [f"dev=2049 flags={2**50} a=8,1 b=127.0.0.1 c=0644 d=<withheld>"])

    def test_names_from_a_trace_are_escaped_and_bounded(self):
        names = {1 << bit: "\x1b" * 300 + str(bit) for bit in range(64)}
        line, = self.write_values([("f", self.HEXADECIMAL, 8, 0, name_table(2**64 - 1, names, True))], (2**64 - 1,))
        self.assertRegex(line, r"^f=0xffffffffffffffff \((\\x1b|\d)+\)$")
        self.assertEqual(self.records()[0]["fields"], {"f": str(2**64 - 1)})


class Samples(ReadingCase):
    INTERNED = field(12, field(5, numbered(1, "main")), field(5, numbered(2, "spin")), field(17, numbered(1, "bin/app")),
                     field(18, numbered(1, "app.c")), field(19, field(1, 1), field(7, 1)), field(6, numbered(1, 1, 1, 0x10)),
                     field(6, numbered(2, 2, 1, 0x20, 1, 12)), field(6, field(1, 3), field(3, 1), field(4, 0x30)),
                     field(7, field(1, 1), field(2, 1), field(2, 2), field(2, 3)))
    FRAMES = ["=> 0x30 (/bin/app)", "=> spin app.c:12 (/bin/app)", "=> main (/bin/app)"]

    def test_a_cpu_sample_has_its_stack_and_its_threads_name_at_the_time(self):
        def sample(time, name, *beside):
            return (packet(field(8, time), field(120, numbered(7, name)), *beside, sequence=2)
                    + packet(field(8, time), field(13, 2), field(66, numbered(1, 7, 7, 1)), sequence=2))

        self.write(sample(10, "sh", field(13, 1), self.INTERNED, field(59, field(12, field(100, 1000000)))), sample(20, "cc1"))
        self.assertEqual(self.lines(), ["sh-7 [001] 0.000000010: cpu_sample: (1.000 ms)", *self.FRAMES,
                                        "cc1-7 [001] 0.000000020: cpu_sample: (1.000 ms)", *self.FRAMES])
        self.assertEqual(self.times("--comm", "cc1"), [20])
        self.assertEqual(self.records()[0]["stack"][1], {"function": "spin", "file": "/bin/app", "address": 32, "source": "app.c", "line": 12})

    def test_a_block_names_its_waker(self):
        def sample(time, thread, member, sequence):
            return packet(field(8, time), field(135, field(1, field(2, thread), field(3, thread)), member), sequence=sequence)

        self.write(threads((8, "janitor", 8)), sample(5000, 7, field(100, numbered(4000, 3000, ord("D")), field(6, 1)), 2),
                   sample(4000, 8, field(101, field(1, 7)), 3))
        self.assertEqual(self.lines(), ["janitor-8 [---] 0.000004000: waker: pid=7 in_interrupt=0",
                                        "<...>-7 [---] 0.000005000: blocked: state=D waker=janitor waker_pid=8 (3.000 us)"])

    def test_polls_are_shown_among_the_events(self):
        self.write(packet(field(8, 30), field(9, field(1, numbered(7, 100, 50))), sequence=3), bundle(0, marker(20, 7, "m")),
                   packet(field(8, 10), field(7, field(1, numbered(1, 4096)), field(1, numbered(2, 1024)), field(4, 99)), sequence=2))
        self.assertEqual(self.lines(), ["sys_stats 0.000000010: totals: forks=99", "sys_stats 0.000000010: meminfo: MemTotal=4096 MemFree=1024",
                                        "<...>-7 [000] 0.000000020: print: m", "<...>-7 [---] 0.000000030: processes: pid=7 vm_size=100 vm_rss=50"])
        self.assertEqual(self.times("-P", "7"), [20, 30])
        self.assertEqual(self.records("-e", "meminfo")[0]["fields"], {"MemTotal": 4096, "MemFree": 1024})

    def test_a_threads_track_is_shown_as_the_threads(self):
        self.write(threads((7, "one", 7)), packet(field(60, field(1, 1), field(4, numbered(7, 7)))),
                   packet(field(60, numbered(2, "Requests"), field(5, 1))), point(1, 2, INSTANT, "get"))
        self.assertEqual(self.lines("-P", "7"), ["one-7 [---] 0.000000001: Requests: instant: get"])

    def test_a_probe_is_chosen_by_the_name_that_recorded_it(self):
        def call(time, name, *rest):
            return event(time, 7, 542, numbered(name, *rest), tag=2043)

        self.write(bundle(0, call(1, "malloc", 1), call(2, "free", 1), call(9, "malloc", 2, 8),
                          event(9, 7, 327, field(1, "malloc_return"), field(2, field(1, "ret"), field(5, 3)), tag=2043)))
        for name in ("malloc", "/usr/lib/libc.so.6:malloc", "mal*"):
            self.assertEqual([line.split(": ", 1)[1] for line in self.lines("-e", name)], [
                "kprobe_event: name=malloc type=1 (entry)", "kprobe_event: name=malloc type=2 (return) duration_ns=8", "malloc_return: ret=3"])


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
            "-e any/wide": [5], "--pid 7": [1, 2, 3], "--pid 80": [2, 4], "--comm two": [2, 4], "--comm o*,none -P 9": [1, 2, 3, 5],
            "--pid 0,9": [1, 5], "--cpu 1-2": [4, 5],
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

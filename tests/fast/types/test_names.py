#!/usr/bin/python3 -B
"""The names that a print fmt gives to values, as the dump shows them."""

import re

from recordings import *

BY_Y = 'REC->y == 1 ? __print_symbolic(REC->x & 0xff, {1, "A"}) : __print_symbolic(REC->x, {1, "B"})'
CHAIN = 'REC->x == 1 ? "A" : REC->x == 2 ? "B" : REC->x < 0 ? "NEGATIVE" : "OTHER"'

# An argument, the values of x and y, and what is shown for x.
NAMED = [
    ('__print_symbolic(REC->x, {0, "A"}, {1 + 2, "B"}, {-1, ((void *)0)}, {4, "C"})', 3, 0, "B"),
    ('__print_symbolic(REC->x, {0, "A"}, {-1, ((void *)0)}, {4, "C"})', 4, 0, "4"),
    ('__print_symbolic(REC->x, {-5, "EIO"}, { })', -5, 0, "EIO"),
    ('__print_symbolic(-REC->x, {5, "EIO"})', -5, 0, "EIO"),
    ('__print_symbolic(REC->x < 0 ? -REC->x : REC->x, {5, "EIO"})', -5, 0, "EIO"),
    ('__print_symbolic(((REC->x) >> 13) & (8 - 1), {1, "RT"}, {2, "BE"})', 2 << 13, 0, "BE"),
    ('__print_symbolic(REC->x, {HRTIMER_MODE_REL_PINNED, "A"})', 3, 0, "A"),
    ('__print_symbolic(REC->x, {NO_SUCH_ENUM, "A"}, {1 << NO_SUCH_ENUM, "B"}, {1, "C"})', 1, 0, "C"),
    ('__print_symbolic(REC->x, {NO_SUCH_ENUM, "A"})', 0, 0, "0"),
    ('__print_flags((unsigned long)REC->x, "|", {(( gfp_t)3u), "AB"}, {1, "A"}, {1UL << 2, "C"})', 7, 0, "AB|C"),
    ('__print_flags(REC->x & (1 | 4), "|", {1, "A"}, {2, "B"}, {4, "C"})', 1, 0, "A"),
    ('__print_flags(1 << REC->x, "|", {1, "A"}, {8, "B"})', 3, 0, "B"),
    ('__print_flags(REC->y ? REC->x : 0, "", {1, "A"})', 1, 1, "A"),
    ('REC->x ? __print_flags(REC->x, "|", {1, "A"}) : "none"', 0, 0, "none"),
    ('(REC->x & 8) ? " shared," : ""', 8, 0, "shared"),
    ('REC->x & 8 ? "true" : "false"', 8, 0, "label"),
    ("REC->x & 1 ? 'W' : '-'", 1, 0, "W"),
    ('!REC->x || REC->y == 2 ? "A" : ""', 0, 0, "A"),
    (BY_Y, 1, 1, "A"),
    (BY_Y, 1, 2, "B"),
    (CHAIN, 1, 0, "A"),
    (CHAIN, 2, 0, "B"),
    (CHAIN, -7, 0, "-7 (NEGATIVE)"),
    (CHAIN, 7, 0, "7 (OTHER)"),
]

# libtraceevent alone would crash on most of these, or give up the whole format.
HOSTILE = [
    "1 / 0", "REC->x % 0 ? 1 : 2", '__print_symbolic(REC->missing, {1, "a"})', "__print_flags(REC->x)", "sizeof(", "- - ~",
    '__print_symbolic(REC->x, {1 / 0, "a"}, {!1, "b"}, {"c", 1}, {REC->x, "d"})', "unknown(REC->x, 1)", "REC->x ?: 1", "REC->",
    '({ int a = REC->x; a ? "b" : "c"; })', "REC->x[REC->y]", "__get_str()", "\x01\x7f", '1 << 64 ? "a" : "b"',
    "(" * 10000 + "1" + ")" * 10000, "1" + " - 1" * 10000, "~" * 30000 + "1",
    " && ".join(["(REC->x == 77 || REC->x == 78)"] * 60) + ' ? "a" : ""',
]


class Names(ReplayCase):
    def test_each_kind_of_expression(self):
        recording = Recording()
        for index, (argument, x, y, _) in enumerate(NAMED):
            recording.add(f"g/e{index}", f'"label=%s", {argument}', ("int x", "i", x), ("int y", "i", y))
        shown = [re.match(r"x=(.*) y=", fields)[1] for fields in self.replay(recording)]
        self.assertEqual(list(zip(NAMED, shown)), [(case, case[-1]) for case in NAMED])

    def test_a_hostile_argument_costs_only_its_own_names(self):
        recording = Recording()
        for index, argument in enumerate(HOSTILE):
            recording.add(f"g/e{index}", f'"%s %s", __print_symbolic(REC->y, {{1, "KEPT"}}), {argument}',
                          ("int x", "i", 5), ("int y", "i", 1))
        self.assertEqual([fields.split()[-1] for fields in self.replay(recording)], ["y=KEPT"] * len(HOSTILE))

    def test_system_calls_have_the_numbers_of_the_recorded_machine(self):
        for machine, expected in ("x86_64", "id=56 (clone)"), ("aarch64", "id=56 (openat)"), ("vax", "id=56"), (None, "id=56"):
            recording = Recording(uname=machine and f"Linux host 6.1.0 {machine}")
            for result in -512, 1 << 40, -512:
                recording.add("raw_syscalls/sys_exit", '"NR %ld = %ld", REC->id, REC->ret', ("long id", "q", 56), ("long ret", "q", result))
            # Until the wide result, the program may have 32 bits.
            self.assertEqual(self.replay(recording)[::2], [f"{call} ret=-512 (ERESTARTSYS)" for call in ("id=56", expected)])

    def test_common_flags_are_kept_on_request(self):
        recording = Recording()
        recording.add("g/e", '""', ("int x", "i", 1), flags=9)
        recording.switch(1, 1, 2)
        recording.switch(2, 1, 3)
        self.assertNotIn("common_", "".join(self.replay(recording)))
        plain, *switches = self.replay(recording, record_common_flags=True)
        self.assertEqual(plain, "x=1 common_flags=irqs_off|hardirq common_preempt_count=1")
        self.assertEqual([fields.endswith("common_preempt_count=1") for fields in switches], [True, True])

    def test_a_wide_event_keeps_its_group(self):
        recording = Recording()
        recording.add("wifi/wide", '""', *[(f"int f{i}", "i", i) for i in range(32)])
        self.replay(recording)
        self.assertIn("f31=31", self.dump("-e", "wifi")[0])

    def test_a_rename_without_a_pid_is_not_given_to_the_thread_that_names_another(self):
        def name(pid, old, new):
            recording.add("task/task_rename", '""', ("char oldcomm[16]", "16s", old), ("char newcomm[16]", "16s", new), pid=pid)

        def start(pid, creator):
            recording.add("task/task_newtask", '""', ("pid_t pid", "i", pid), ("char comm[16]", "16s", b"main"),
                          ("unsigned long clone_flags", "Q", 0x10000), pid=creator)

        recording = Recording()
        name(7, b"sh", b"main")
        start(8, 7)
        name(7, b"main", b"unsure")
        start(9, 7)
        name(9, b"main", b"itself")
        name(7, b"itself", b"by-main")
        for pid in 7, 8, 9:
            recording.add("g/e", '""', ("int x", "i", 0), pid=pid)
        self.replay(recording)
        self.assertEqual([line.split()[0] for line in self.dump("-e", "g/e")], ["main-7", "main-8", "by-main-9"])


if __name__ == "__main__":
    unittest.main()

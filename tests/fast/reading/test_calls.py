#!/usr/bin/python3 -B
"""System calls in a dump: one line for each, as strace shows them."""

import unittest

from handmade import *

READ, OPENAT, EXIT_GROUP = 0, 257, 231
SIGNATURES = {"read": (("fd", "unsigned int"), ("buf", "char *"), ("count", "size_t")), "exit_group": (("error_code", "int"),),
              "openat": (("dfd", "int"), ("filename", "const char *"), ("flags", "int"), ("mode", "umode_t"))}
OWN_EVENTS = [f"syscalls/sys_{end}_{call}" for call in SIGNATURES for end in ("enter", "exit")]


def recording(events=OWN_EVENTS, machine="x86_64", **filters):
    signatures = (field(3, field(1, call), *(field(2, numbered(*each)) for each in arguments)) for call, arguments in SIGNATURES.items())
    names = (field(1, numbered(number, call)) for number, call in ((READ, "read"), (OPENAT, "openat"), (EXIT_GROUP, "exit_group")))
    scope = field(2041, *(field(1, each) for each in events), field(9, int(events == OWN_EVENTS)), *(field(7, numbered(f"syscalls/{name}", text)) for name, text in filters.items()))
    return system(machine=machine) + packet(scope) + packet(field(2042, *names, field(2, numbered(2, "ENOENT")), *signatures))


def enter(time, pid, number, *arguments):
    return event(time, pid, 329, field(1, number), *(field(2, each) for each in arguments))


def leave(time, pid, number, result):
    return event(time, pid, 330, numbered(number, result))


def path(time, pid, text):
    return descriptor(70000, "probesd_1", "sys_path_openat", ("filename", STRING)) + event(time, pid, 70000, numbered(text))


class Calls(ReadingCase):
    def calls(self, *arguments):
        return [line.split(": ", 1)[1] for line in self.lines(*arguments)]

    def test_arguments_flags_paths_and_errors_have_names(self):
        self.write(recording(), bundle(0, path(9, 7, '/no/"such"\n'), enter(10, 7, OPENAT, 0xffffff9c, 0x1000, 0o2000101, 0o644), leave(1510, 7, OPENAT, -2),
                                       enter(2000, 7, OPENAT, -100, 0x1000, 0o200000, 0), path(2001, 7, "."), leave(2002, 7, OPENAT, 3),
                                       enter(3000, 7, OPENAT, 3, 0x1000, 1 << 30, 0), path(3001, 7, "(fault)"), leave(3002, 7, OPENAT, 4)))
        self.assertEqual(self.calls(), [
            r'openat(dfd=AT_FDCWD, filename="/no/\"such\"\n", flags=O_WRONLY|O_CREAT|O_CLOEXEC, mode=0644) = -2 ENOENT (1.500 us)',
            'openat(dfd=AT_FDCWD, filename=".", flags=O_RDONLY|O_DIRECTORY, mode=0) = 3 (2 ns)',
            "openat(dfd=3, filename=0x1000, flags=O_RDONLY|0x40000000, mode=0) = 4 (2 ns)"])

    def test_flags_are_those_of_the_machine_that_was_recorded(self):
        for machine, name in (("x86_64", "O_RDONLY|O_DIRECT,"), ("aarch64", "O_RDONLY|O_DIRECTORY,"), ("mips", "0x4000,")):
            self.write(recording(machine=machine), bundle(0, enter(1, 7, OPENAT, 3, 0, 0o40000, 0), leave(2, 7, OPENAT, 4)))
            self.assertIn(f"flags={name}", self.calls()[0])

    def test_no_end_is_left_out_for_lack_of_the_other(self):
        self.write(recording(), bundle(0, leave(1, 7, READ, 5), enter(2, 8, READ, 0, 0, 1), enter(3, 7, EXIT_GROUP, 1), marker(4, 9, "last")))
        self.assertEqual(self.calls(), ["read(...) = 5", "exit_group(error_code=1) = ?", "print: last",
                                        "read(fd=0, buf=NULL, count=1) = ? (unfinished since 0.000000002)"])

    def test_nothing_is_timed_across_a_gap(self):
        self.write(recording(), bundle(0, enter(1, 7, READ, 3, 0, 1)), bundle(0, leave(9, 7, READ, 1), lost=True, previous_end=1))
        self.assertEqual(self.calls()[1:], ["read(fd=3, buf=NULL, count=1) = ? (unfinished since 0.000000001)", "read(...) = 1"])

    def test_a_filter_on_one_end_selects_whole_calls(self):
        self.write(recording(sys_exit_read="ret < 0"), bundle(0, enter(1, 7, READ, 3, 0, 1), enter(2, 7, READ, 4, 0, 1), leave(3, 7, READ, -2),
                                                              enter(4, 7, READ, 5, 0, 1)))
        self.assertEqual(self.calls(), ["read(fd=4, buf=NULL, count=1) = -2 ENOENT (1 ns)"])
        self.write(recording(sys_enter_read="fd == 4"), bundle(0, leave(1, 7, READ, 9), enter(2, 7, READ, 4, 0, 1), leave(3, 7, READ, 1)))
        self.assertEqual(self.calls(), ["read(fd=4, buf=NULL, count=1) = 1 (1 ns)"])

    def test_calls_are_chosen_by_name_and_events_stay_events(self):
        self.write(recording(), bundle(0, enter(1, 7, READ, 3, 0, 1), leave(2, 7, READ, 1), enter(3, 7, OPENAT, 3, 0, 0, 0), leave(5, 7, OPENAT, -2)))
        for name in ("read", "sys_read", "r??d"):
            self.assertEqual(self.calls("-e", name), ["read(fd=3, buf=NULL, count=1) = 1 (1 ns)"])
        self.assertEqual(self.calls("-e", "sys_exit"), ["sys_exit: id=0 (read) ret=1", "sys_exit: id=257 (openat) ret=-2 (ENOENT)"])
        entry, result = self.records("-e", "openat")
        self.assertEqual((entry["name"], entry["syscall"], result["fields"]["ret"], result["dur"]), ("sys_enter", "openat", -2, 2))
        self.assertEqual(result["call"], "openat(dfd=3, filename=NULL, flags=O_RDONLY, mode=0) = -2 ENOENT")

    def test_entries_without_exits_are_shown_at_once(self):
        self.write(recording(["raw_syscalls/sys_enter"]), bundle(0, enter(1, 7, READ, 3, 1 << 40, 1)))
        self.assertEqual(self.calls(), ["sys_enter: id=0 (read) args=0x3,0x10000000000,0x1"])

    def test_a_program_that_may_have_32_bits_gets_no_64_bit_names(self):
        self.write(recording(["raw_syscalls/sys_enter", "raw_syscalls/sys_exit"]),
                   bundle(0, enter(1, 7, 20, 0xffc00000), leave(2, 7, 20, 7), enter(3, 8, 20, 1 << 46), leave(4, 8, 20, 0)))
        self.assertEqual(self.calls(), ["syscall_20(0xffc00000) = 7 (1 ns)", "writev(0x400000000000) = 0 (1 ns)"])


if __name__ == "__main__":
    unittest.main()

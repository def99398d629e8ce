#!/usr/bin/python3 -B
"""A trace.dat converts alike from machines of either word size and byte order."""

import itertools
import re

from recordings import *

FUNCTION, FORMAT = 0x8100_0000, 0x8200_0000
EXPECTED = [
    "small=-2 word=0x1020304 big=72623859790382856 name=text dev=8,1 list=1 515 function=first+0x10 address=127.0.0.1 cpus=0,9",
    "padding=" + "x" * 150,
    "-3 772 ab 5",
    "prev_comm=t1 prev_pid=1 prev_prio=120 prev_state=D ==> next_comm=t2 next_pid=2 next_prio=120",
    "prev_comm=t2 prev_pid=2 prev_prio=120 prev_state=R+ ==> next_comm=t1 next_pid=1 next_prio=120",
]


def record(order, long_size):
    recording = Recording(order, long_size)
    long = recording.long
    recording.kallsyms = f"{FUNCTION:x} T first\n{FUNCTION + 256:x} T second\n"
    recording.printk_formats = f'{FORMAT:#x} : "%d %hu %s %ld"\n'
    recording.add("g/mixed", '"%d %x %llu %s %ps %pI4 %s", REC->small, REC->word, REC->big, __get_str(name), REC->function, '
                             'REC->address, __get_bitmask(cpus)',
                  ("short small", "h", -2), ("u32 word", "I", 0x1020304), ("u64 big", "Q", 0x102030405060708),
                  ("__data_loc char[] name", "5s", b"text"), ("dev_t dev", "I", 8 << 20 | 1), ("__data_loc u16[] list", "2H", [1, 515]),
                  ("void * function", long, FUNCTION + 16), ("u8 address[4]", "4s", bytes([127, 0, 0, 1])),
                  ("__data_loc unsigned long[] cpus", long, 0x201), pid=258)
    recording.add("g/large", '"%s", REC->padding', ("char padding[160]", "160s", b"x" * 150))
    arguments = recording.pack("iH3s3x" + long, -3, 772, b"ab", 5)
    recording.add("ftrace/bprint", '"%ps: %s", (void *)REC->ip, REC->fmt', ("unsigned long ip", long, FUNCTION),
                  ("const char * fmt", long, FORMAT), ("u32 buf[]", f"{len(arguments)}s", arguments))
    recording.switch(1, 2, 2)
    recording.switch(2, 256, 1)
    return recording


def stamps(lines):
    matches = (re.search(r"[- ](\d+) +\[0*(\d+)\].* (\d+\.\d{9}): (\w+):", line) for line in lines)
    return [match.groups() for match in matches if match]


class Machines(ReplayCase):
    def test_each_agrees_with_trace_cmd(self):
        for order, long_size in itertools.product("<>", (4, 8)):
            with self.subTest(order=order, long_size=long_size):
                shown = self.replay(record(order, long_size))
                self.assertEqual([fields.split("buf=")[-1].strip('"') for fields in shown], EXPECTED)
                report = self.output_of("trace-cmd", "report", "-t", "-N", "-i", "trace.dat")
                self.assertEqual(stamps(self.dump()), stamps(report.splitlines()))
                self.assertEqual(len(stamps(self.dump())), len(EXPECTED))
                self.assertIn("1020304 72623859790382856 text first 127.0.0.1", report)
                self.assertIn("D\n", report)

    def test_a_loss_is_counted_in_either_order(self):
        for order, long_size in itertools.product("<>", (4, 8)):
            recording = Recording(order, long_size)
            recording.add("g/e", '""', ("int x", "i", 1), lost=258)
            recording.save("trace.dat")
            run = subprocess.run([BINDIR / "probesd", "--replay", "trace.dat", "-o", "t"], capture_output=True, text=True)
            self.assertIn("lost 258 events", run.stderr)


if __name__ == "__main__":
    unittest.main()

#!/usr/bin/python3 -B
"""Traces that come through a pipe."""

import random
import select
import unittest

from handmade import *

IDLE, ONE, TWO = (0, "swapper/0"), (7, "one"), (8, "two")


class Stream(ReadingCase):
    def start(self, *arguments):
        environment = os.environ | {"TMPDIR": "missing", "ASAN_OPTIONS": "quarantine_size_mb=0"}
        self.dump = subprocess.Popen([BINDIR / "probesctl", "dump", *arguments, "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                     stderr=subprocess.PIPE, bufsize=0, env=environment)
        self.addCleanup(self.dump.__exit__, None, None, None)

    def send(self, *packets):
        for each in packets:
            self.dump.stdin.write(each)

    def receive(self, count):
        lines = []
        while len(lines) < count:
            self.assertTrue(select.select([self.dump.stdout], [], [], TIMEOUT_S)[0], f"only {lines} came")
            lines.append(self.dump.stdout.readline().decode())
        return lines

    def receive_times(self, count):
        return [strict_json(line)["ts"] for line in self.receive(count)]

    def test_a_mark_releases_what_is_before_it(self):
        self.start("--json")
        self.send(bundle(0, marker(30, 7, "a"), marker(60, 7, "b")), bundle(1, marker(10, 7, "c")), complete_until(50))
        self.assertEqual(self.receive_times(2), [10, 30])
        self.send(bundle(2, marker(55, 7, "d")), track(1, "t"), point(52, 1, INSTANT), complete_until(70))
        self.assertEqual(self.receive_times(3), [52, 55, 60])
        self.send(bundle(1, marker(80, 7, "e")))
        self.dump.stdin.close()
        self.assertEqual((self.receive_times(1), self.dump.wait(), self.dump.stderr.read()), ([80], 0, b""))

    def test_a_bundle_after_the_mark_waits_for_its_columns(self):
        self.start("--json")
        self.send(bundle(0, switch(10, IDLE, RUNNABLE, ONE)) + complete_until(15) + bundle(0, marker(25, 8, "m"), previous_end=10))
        self.assertEqual(self.receive_times(1), [10])
        self.send(bundle(0, compact_switches((20, SLEEPING, TWO)), previous_end=10), complete_until(30))
        self.assertEqual(self.receive_times(2), [20, 25])

    def test_it_ends_at_its_time_limit_and_when_its_output_closes(self):
        self.start("--to", "+10us")
        self.send(bundle(0, marker(10, 7, "a")), complete_until(10**6))
        self.assertEqual(self.dump.wait(TIMEOUT_S), 0)
        self.start()
        self.send(complete_until(1))
        self.dump.stdout.close()
        self.assertEqual((self.dump.wait(TIMEOUT_S), self.dump.stderr.read()), (0, b""))

    def test_what_comes_after_its_mark_is_shown_and_admitted(self):
        self.start("--json")
        self.send(bundle(0, marker(20, 7, "a")), complete_until(30))
        self.assertEqual(self.receive_times(1), [20])
        self.send(bundle(1, marker(10, 7, "late")))
        self.dump.stdin.close()
        self.assertEqual(self.receive_times(1), [10])
        self.assertIn(b"1 events are out of order, because the stream", self.dump.stderr.read())

    def test_a_stream_reads_as_its_file_does(self):
        choice = random.Random(1)
        packets, ends = [track(1, "t")], [0] * 4
        for start in range(1000, 400000, 1000):
            for cpu in choice.sample(range(4), choice.randrange(5)):
                times = sorted(choice.sample(range(start + cpu, start + 1000, 4), 20))
                part = bundle(cpu, *(marker(time, 7, "x" * 50) for time in times[::2]), lost=choice.random() < 0.05, previous_end=ends[cpu])
                part += bundle(cpu, compact_switches(*((time, SLEEPING, choice.choice((ONE, TWO))) for time in times[1::2])), previous_end=ends[cpu])
                packets.append(deflated(part) if choice.random() < 0.3 else part)
                ends[cpu] = times[-1]
            packets += [point(start + choice.randrange(1000), 1, INSTANT), complete_until(start + 1000)]
        released = (SOURCE_DIR / "tests/released/format-1/trace.pftrace").read_bytes()
        for trace in (b"".join(packets), released):
            self.write(trace)
            run = self.run_probesctl("dump", "-", input=trace)
            self.assertEqual(run.err, "")
            self.assertTrue(run.out == self.quiet_output("dump"))

    def test_a_long_stream_without_marks_is_ordered_within_its_window(self):
        self.start("--json", "-e", "track")
        self.send(track(1, "t"))
        for step in range(300):
            self.send(bundle(0, marker(step + 1, 7, bytes(2**20))), point((step ^ 7) + 1, 1, INSTANT))
        self.assertEqual(self.receive_times(1), [1])
        self.dump.stdin.close()
        self.assertEqual(self.receive_times(299), sorted((step ^ 7) + 1 for step in range(300))[1:])
        self.assertEqual((self.dump.wait(), self.dump.stderr.read()), (0, b""))

    def test_memory_does_not_grow_with_a_marked_stream(self):
        self.start("-e", "track")
        self.send(track(1, "t"))
        peaks = []
        for time in range(1, 601):
            self.send(bundle(time % 3, marker(time, 7, "x" * 2**17)), complete_until(time + 1))
            if time % 300 == 100:
                self.send(point(time + 1, 1, INSTANT), complete_until(time + 2))
                self.receive(1)
                peaks.append(int(Path(f"/proc/{self.dump.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024)
        self.assertLess(peaks[1], peaks[0] + 10)


if __name__ == "__main__":
    unittest.main()

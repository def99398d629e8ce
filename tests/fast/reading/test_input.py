#!/usr/bin/python3 -B
"""Files that are cut, damaged, foreign, piped or large, and output that goes away."""

import gzip
import random
import unittest

from handmade import *

FIRST, SECOND = bundle(0, marker(1, 7, "first")), bundle(1, marker(2, 7, "second"))


class Input(ReadingCase):
    def test_a_cut_is_told_and_the_rest_is_shown(self):
        for last in (SECOND, deflated(SECOND)):
            for size in range(1, len(last)):
                self.write(FIRST, last[:size])
                run = self.run_probesctl("dump", "t")
                self.assertEqual(run.out.count("print"), 1)
                self.assertIn(f"t is cut in the middle of a packet; its first {len(FIRST)} bytes", run.err)
        self.assertTrue(strict_json(self.run_probesctl("summary", "--json", "t").out)["is_cut"])

    def test_damage_fails_after_what_can_be_read(self):
        for damage, shown, message in (
            (b"\0\0\0\0", 1, f"damaged after {len(FIRST)} bytes"),
            (b"\x0a" + varint(65 << 20), 1, "over 64 MiB"),
            (field(1, field(50, b"not deflated")), 2, "1 packets and 0 events"),
            (deflated(bytes(65 << 20)), 2, "1 packets and 0 events"),
            (deflated(deflated(SECOND)), 2, "1 packets and 0 events"),
            (bundle(10**6, marker(1, 7, "x")), 2, "1 packets and 0 events"),
            (bundle(3, event(1, 7, 99999, b"")), 2, "0 packets and 1 events"),
        ):
            self.write(FIRST, damage, SECOND)
            run = self.run_probesctl("dump", "t", status=1)
            self.assertEqual(run.out.count("print"), shown)
            self.assertIn(message, run.err)

    def test_other_files_are_refused_by_name(self):
        for content, message in ((b"", "t is empty"), (b"# tracer: nop\n", "t is not a Perfetto trace\n"),
                                 (b"\nsome text after an empty line" * 9, "not a Perfetto trace"),
                                 (b"\x17\x08Dtracing6\0", "probesd --replay"), (gzip.compress(FIRST), "zcat")):
            self.write(content)
            for verb in ("dump", "summary"):
                run = self.run_probesctl(verb, "t", status=1)
                self.assertEqual(run.out, "")
                self.assertIn(message, run.err)
        self.assertIn("cannot open missing: No such file", self.run_probesctl("dump", "missing", status=1).err)
        self.assertIn("Is a directory", self.run_probesctl("dump", ".", status=1).err)

    def test_standard_input_needs_no_temporary_file(self):
        run = self.run_probesctl("dump", "-", input=SECOND + FIRST, env={"TMPDIR": "missing"})
        self.assertRegex(run.out, "first\n.*second\n$")

    def test_track_events_of_the_sdk_are_left_out_openly(self):
        self.write(FIRST, packet(field(8, 5), field(13, 3), field(11, field(9, BEGIN))))
        run = self.run_probesctl("dump", "t")
        self.assertEqual(len(run.out.splitlines()), 1)
        self.assertIn("left out 1 track events", run.err)

    def test_output_that_goes_away(self):
        self.write(FIRST, SECOND[:-1])
        reading, writing = os.pipe()
        os.close(reading)
        with open(writing) as closed, open("/dev/full", "w") as full:
            for verb in ("dump", "summary"):
                for output, status, message in ((closed, 0, b"^$"), (full, 1, b"No space left")):
                    run = subprocess.run([BINDIR / "probesctl", verb, "t"], stdout=output, stderr=subprocess.PIPE)
                    self.assertEqual(run.returncode, status)
                    self.assertRegex(run.stderr, message)

    def test_changed_bytes_never_crash_it_or_spoil_its_json(self):
        released = (SOURCE_DIR / "tests/released/format-1/trace.pftrace").read_bytes()
        for seed in range(10):
            choice = random.Random(seed)
            damaged = bytearray(released)
            for _ in range(30):
                damaged[choice.randrange(100, len(damaged))] = choice.randrange(256)
            self.write(damaged)
            for verb, parts in (("dump", bytes.splitlines), ("summary", lambda whole: [whole])):
                run = subprocess.run([BINDIR / "probesctl", verb, "--json", "t"], capture_output=True, timeout=TIMEOUT_S)
                self.assertIn(run.returncode, (0, 1))
                self.assertTrue(all(line.startswith(b"probesctl: ") for line in run.stderr.splitlines()), run.stderr)
                strict_json(b"[" + b",".join(parts(run.stdout)) + b"]")


class ReadAhead(ReadingCase):
    """A large file is merged on a second thread, and a stream is not."""

    ROUNDS, MARKERS = 60, 200

    def round(self, number):
        """Each brings a new type and a new key. One has an event that is larger than a list of the queue."""
        start = 10**12 + number * 10**6
        yield point(start, 1, INSTANT, f"round {number}")
        for cpu in (0, 1):
            threads = [(100 + 10 * cpu + i % 3, f"name{number % 7}") for i in range(self.MARKERS)]
            markers = (marker(start + 1000 * i + cpu, pid, "E" if i // 3 % 2 else f"B|{pid}|slice {number}")
                       for i, (pid, _) in enumerate(threads))
            end = start + 1000 * self.MARKERS
            yield bundle(cpu, descriptor(70000 + number, "group", f"event{number}", ("value", 4)), *markers,
                         event(end, 7, 70000 + number, field(1, number)),
                         event(end + 1, 7, 327, field(1, "keyed"), field(2, field(1, f"key{number}"), field(4, number))),
                         event(end + 2, 7, 99999, b""),
                         marker(end + 3, 7, "x" * (2**20 if number == 30 else 1)),
                         compact_switches(*((start + 1000 * i - 10, i % 2, thread) for i, thread in enumerate(threads))),
                         lost=number == 40)

    def test_a_file_gives_what_a_stream_gives(self):
        self.write(track(1, "Rounds"), *(each for number in range(self.ROUNDS) for each in self.round(number)))
        for verb in (["report", "--top", "1000"], ["summary", "--top", "1000"]):
            from_file = self.run_probesctl(*verb, "--json", "t", status=1)
            from_stream = self.run_probesctl(*verb, "--json", "-", input=Path("t").read_bytes(), status=1)
            self.assertEqual(from_file.out, from_stream.out)
            self.assertIn(f"0 packets and {2 * self.ROUNDS} events", from_file.err)
        self.assertEqual(strict_json(from_file.out)["event_count"], 2 * self.ROUNDS * (2 * self.MARKERS + 3))


class Memory(ReadingCase):
    def peak_mb(self):
        """Read when it waits to write its last lines, since rusage would count this interpreter too."""
        environment = os.environ | {"ASAN_OPTIONS": "quarantine_size_mb=0"}
        with subprocess.Popen([BINDIR / "probesctl", "dump", "--from", "1", "t"], stdout=subprocess.PIPE, env=environment) as process:
            self.assertTrue(process.stdout.read(1))
            status = Path(f"/proc/{process.pid}/status").read_text()
            process.stdout.read()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024

    def assert_flat(self, make_blocks):
        peaks = []
        for count in (300, 500):
            self.write(*make_blocks(count), bundle(0, marker(10**9, 7, "x" * 2**20)))
            peaks.append(self.peak_mb())
        self.assertLess(peaks[1], peaks[0] + 20)

    def test_cpus_one_after_another(self):
        text = "x" * 2**18
        self.assert_flat(lambda count: (deflated(bundle(cpu, marker(time, 7, text))) for cpu in (0, 1) for time in range(count // 2)))

    def test_blocks_that_all_begin_with_an_early_track_event(self):
        text = "x" * 2**18
        self.assert_flat(lambda count: (deflated(point(1, 1, INSTANT, "early"), point(100 + time, 1, INSTANT, text)) for time in range(count)))


class Help(ReadingCase):
    def test_each_fits_a_screen(self):
        for verb, expected in (([], "summary FILE"), (["dump"], "--from"), (["summary"], "--top"), (["record"], "--detach")):
            lines = self.run_probesctl(*verb, "--help").out.splitlines()
            self.assertIn(expected, "".join(lines))
            self.assertLess(len(lines), 24)
            self.assertLess(max(map(len, lines)), 80)
        self.assertIn("--graph-depth", self.run_probesctl("record", "--help-all").out)


if __name__ == "__main__":
    unittest.main()

#!/usr/bin/python3 -B
"""Input that asks for too much is refused by name, within a cap on memory and on CPU time."""

import os
import resource
import socket
import sys
import tarfile

sys.path.append(os.environ["PROBESD_SOURCE_DIR"] + "/tests/fast/reading")
sys.path.append(os.environ["PROBESD_SOURCE_DIR"] + "/tests/fast/reports")
import test_flame
from handmade import *

MIB = 2**20
# Far above what any of these takes. It turns a hang, or work that grows too fast, into a failure.
CPU_SECONDS = 20


def start(program, *arguments, memory_mib, stdin=None):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (memory_mib * MIB,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS,) * 2)
        # Each thread has a stack, and a replay starts one for each CPU.
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])

    # Each further arena of malloc's reserves 64 MiB that it does not use.
    return subprocess.Popen([BINDIR / program, *arguments], preexec_fn=cap, env=os.environ | {"MALLOC_ARENA_MAX": "1"},
                            stdin=stdin, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


class CappedCase(ReadingCase):
    memory_mib = 128

    def check(self, program, *arguments, status, message, stdin=None):
        with start(program, *arguments, memory_mib=self.memory_mib, stdin=stdin) as process:
            errors = process.stderr.read()
        self.assertEqual(process.returncode, status, errors[-1000:])
        self.assertIn(message, errors)


class Configurations(CappedCase):
    def check_text(self, text, message, status=2):
        Path("c").write_text(text)
        self.check("probesd", "-c", "c", "--print-config", status=status, message=message)

    def test_size(self):
        self.check("probesd", "-c", "/dev/zero", status=2, message="over the 4 MiB limit")

    def test_nesting(self):
        for opening in ("[", '{"a":', "a{", "a<", "a:[{"):
            self.check_text(opening * (4 * MIB // len(opening)), "nests 64 deep at most")

    def test_keys_and_values(self):
        for head, item in (("[", "{},"), ("[", "0,"), ("", "a{}"), ("a:", '""')):
            self.check_text(head + item * MIB, "100000 keys and values at most")

    def test_one_long_word(self):
        self.check_text("x" * (4 * MIB - 2) + ":1", "unknown key")
        self.check_text("duration_ms:" + "9" * (4 * MIB - 20), "duration_ms")

    def test_sources(self):
        Path("c").write_text('data_sources{config{name:"linux.sys_stats"}}' * 16000)
        self.check("probesd", "-c", "c", "--dry-run", status=2, message="a session has at most 256")

    def test_the_largest_is_taken(self):
        events = "".join(f'ftrace_events: "group/event_{number:07}"\n' for number in range(49990))
        self.check_text('data_sources{config{name:"linux.ftrace" ftrace_config{%s}}}' % events, "", status=0)


class ControlMessages(CappedCase):
    VALIDATE, LIST = 1, 5
    DONE, INVALID, OVER_LIMIT = 0, 2, 7

    def setUp(self):
        super().setUp()
        daemon = self.enterContext(start("probesd", "--listen", "socket", memory_mib=self.memory_mib))
        self.addCleanup(daemon.terminate)
        self.assertIn("listening", daemon.stderr.readline())
        self.client = self.enterContext(socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET))
        self.client.settimeout(TIMEOUT_S)
        self.client.connect("socket")
        self.client.recv(MIB)

    def enterContext(self, manager):
        """Python has this from 3.11 on."""
        self.addCleanup(manager.__exit__, None, None, None)
        return manager.__enter__()

    def check_request(self, request, outcome, message):
        self.client.send(request)
        reply = self.client.recv(MIB)
        self.assertIn(field(1, outcome), reply[:6])
        self.assertIn(message.encode(), reply)

    def check_config(self, text, outcome, message):
        self.check_request(field(1, self.VALIDATE) + field(2, text), outcome, message)

    def test_each_is_refused_and_the_daemon_goes_on(self):
        self.check_config(" " * 128 * 1024, self.OVER_LIMIT, "limit of 128 KiB")
        self.check_config("[" * 130000, self.INVALID, "maximum parsing depth")
        self.check_config('{"a":' * 2047 + "1" + "}" * 2047, self.INVALID, "unknown key")
        self.check_config('{"data_sources":[' + "{}," * 43000 + "{}]}", self.INVALID, "data_sources[0]")
        self.check_request(field(1, self.LIST) + field(15, 0) * 65000, self.DONE, "")


def sized(width, contents):
    return len(contents).to_bytes(width, "little") + contents


class ImportedFiles(CappedCase):
    memory_mib = 512

    @staticmethod
    def option(number, contents):
        return struct.pack("<H", number) + sized(4, contents)

    def buffer(self, cpu_count=0, page_size=4096):
        cpus = b"".join(struct.pack("<IQQ", cpu, 0, 0) for cpu in range(cpu_count))
        return self.option(3, bytes(8) + b"name\0mono\0" + struct.pack("<II", page_size, cpu_count) + cpus)

    def check_dat(self, message, options, sections=1, claimed_size=None):
        """A chain of compressed sections, which each have these options."""
        dat = b"\x17\x08\x44tracing7\0\0\x08" + struct.pack("<I", 4096) + b"zlib\0\0"
        start_of_chain, chain, previous = len(dat) + 8, b"", 0
        for _ in range(sections):
            contents = options + self.option(0, struct.pack("<Q", previous))
            packed = zlib.compress(contents, 1)
            previous = start_of_chain + len(chain)
            chain += struct.pack("<HHIQII", 0, 1, 0, 0, len(packed), claimed_size or len(contents)) + packed
        Path("trace.dat").write_bytes(dat + struct.pack("<Q", previous) + chain)
        self.check("probesd", "--replay", "trace.dat", "-o", "out", status=1, message=message)

    def test_sections(self):
        self.check_dat("limit of 128 MiB", b"", claimed_size=2**32 - 1)
        self.check_dat("limit of 128 MiB", self.option(999, bytes(50 * MIB)), sections=3)
        self.check_dat("more than 4096 sections", b"", sections=4097)

    def test_counts(self):
        self.check_dat("more than 262144 entries", self.option(999, b"") * 10**6)
        self.check_dat("more than 256 instances", self.buffer() * 257)
        self.check_dat("more than 8192 CPUs", self.buffer(8193))
        self.check_dat("more than 65536 buffers", self.buffer(8192) * 9)
        self.check_dat("impossible page size", self.buffer(1, page_size=2 * MIB))

    def check_snapshot(self, name, message, status, text=None):
        """The file is endless unless it has a text."""
        with tarfile.open(SOURCE_DIR / "tests/fixtures/linux-6.12.tar.xz") as fixture:
            fixture.extractall()
        path = Path("linux-6.12", name)
        path.unlink()
        path.write_text(text) if text else path.symlink_to("/dev/zero")
        self.check("probesd", "--replay", "linux-6.12", "-o", "out", status=status, message=message)
        path.unlink()

    def test_files_of_a_snapshot(self):
        self.check_snapshot("events/header_page", "File too large", 1)
        self.check_snapshot("events/sched/sched_switch/format", "File too large", 0)
        self.check_snapshot("events/sched/sched_switch/format", "over 512 fields", 0,
                            "name: a\nID: 1\n" + "field:int a; offset:0; size:4;\n" * 10**6)

    def test_symbols(self):
        self.check_snapshot("kallsyms", "will show as numbers", 0)


class Traces(CappedCase):
    memory_mib = 1536

    def check_trace(self, message, *packets):
        self.write(bundle(0, marker(1, 7, "first")), *packets)
        for verb in ("dump", "report"):
            self.check("probesctl", verb, "t", status=1, message=message)

    def test_a_packet(self):
        self.check_trace("over 64 MiB", b"\x0a" + varint(2**31))
        self.check_trace("1 packets", deflated(bytes(65 * MIB)))

    def test_a_packet_of_descriptions(self):
        self.check_trace("1 packets", deflated(packet(field(2, field(2) * 5 * MIB))))
        self.check_trace("1 packets", deflated(packet(field(12, field(26) * 3 * MIB))))

    def test_counts(self):
        self.check_trace("262144 sequences", *(packet(sequence=number) for number in range(2**18 + 1)))
        self.check_trace("65536 separate runs", *(bundle(0, marker(2**17 - time, 7, "")) for time in range(2**16 + 1)))

    def test_all_descriptions(self):
        # The names differ, since the reader keeps equal ones once.
        symbols = (field(12, field(26, numbered(1, f"{number}" + "x" * 4 * MIB))) for number in range(150))
        self.check_trace("more than 512 MiB",
                         *(deflated(packet(symbol, sequence=number)) for number, symbol in enumerate(symbols)))

    def test_fields_of_all_events(self):
        wide = field(2, field(1, "wide"), field(2) * 255)
        numbers = range(65536, 2 * 65536)
        self.memory_mib = 256
        self.check_trace("1 events", deflated(bundle(
            0, *(field(11, field(1, number), wide) for number in numbers), event(2, 7, numbers[-1], b""))))

    def test_blocks_that_overlap_in_time(self):
        # Each is a run of its own, and all begin before any ends.
        block = deflated(bundle(0, marker(5, 7, ""), marker(9, 7, ""), field(99, bytes(15 * MIB))))
        self.write(*[deflated(bundle(0, marker(6, 7, ""))) + block] * 80)
        self.check("probesctl", "summary", "t", status=1, message="more than 1024 MiB")


class Analyses(CappedCase):
    """Their memory grows with threads and names, and not with events."""

    memory_mib = 96

    def test_many_events_in_a_file_and_in_a_stream(self):
        one, two = (7, "one"), (8, "two")

        def block(time):
            events = (switch(time, one, SLEEPING, two) + waking(time, two, one) + switch(time, two, SLEEPING, one) + waking(time, one, two)
                      + marker(time, 7, "B|7|ends") + marker(time, 7, "E|7") + marker(time, 8, "B|8|never ends")
                      + event(time, 7, 329, field(1, 0), field(2, 1 << 40)) + event(time, 7, 330, numbered(0, 1)))
            sample = packet(field(8, time), field(13, 2), field(66, numbered(0, 5, 5, 1)), sequence=2)
            return deflated(bundle(0, events * 2000), sample * 2000, complete_until(time))

        self.write(system(), test_flame.CPU, *(block(test_flame.START + step * 10**9) for step in range(1, 76)))
        for words in ["report"], ["why", "-P", "7"], ["flame", "-o", "-"], ["diff", "t"]:
            self.check("probesctl", *words, "t", status=0, message="")
        with subprocess.Popen(["cat", "t"], stdout=subprocess.PIPE) as stream:
            self.check("probesctl", "report", "-", status=0, message="", stdin=stream.stdout)

    def test_too_many_threads(self):
        self.write(system(), *(bundle(0, *(switch(1000 * pid, (pid, "a"), SLEEPING, (pid + 1, "a")) for pid in range(first, first + 1000)))
                               for first in range(1, 200000, 1000)))
        self.memory_mib = 64
        self.check("probesctl", "report", "t", status=1, message="out of memory")


if __name__ == "__main__":
    if any(runtime in (BINDIR / "probesd").read_bytes() for runtime in (b"__asan_init", b"__tsan_init")):
        print("SKIP: a sanitizer cannot run within a cap on memory")
        sys.exit(77)
    unittest.main()

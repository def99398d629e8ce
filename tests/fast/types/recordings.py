"""Recordings of imaginary kernels, written from the kernel's and trace-cmd's documentation."""

import json
import os
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

BINDIR = Path(os.environ["PROBESD_BINDIR"])
PAGE_SIZE = 4096
COMMON = [("unsigned short common_type", "H"), ("unsigned char common_flags", "B"),
          ("unsigned char common_preempt_count", "B"), ("int common_pid", "i")]
MODERN_STATES = ('"%s%s", REC->prev_state & 255 ? __print_flags(REC->prev_state & 255, "|", { 1, "S" }, { 2, "D" }, { 128, "I" })'
                 ' : "R", REC->prev_state & 256 ? "+" : ""')


class Recording:
    """A field is a declaration, a code of `struct`, and a value. The code of a __data_loc is that of its data."""

    def __init__(self, order="<", long_size=8, uname=None):
        self.order, self.long_size, self.uname = order, long_size, uname
        self.long = "Q" if long_size == 8 else "I"
        self.formats, self.ids, self.pages = {}, {}, []
        self.time = 10**9
        self.kallsyms = self.printk_formats = ""

    def pack(self, code, *values):
        return struct.pack(self.order + code, *values)

    def describe(self, fields, offset=0):
        text = ""
        for declaration, code, *_ in fields:
            size = 4 if "__data_loc" in declaration else struct.calcsize("=" + code)
            stated = 0 if declaration.endswith("[]") else size
            text += f"\tfield:{declaration};\toffset:{offset};\tsize:{stated};\tsigned:{int(code[-1] in 'bhiq')};\n"
            offset += size
        return text

    def add(self, event, print_format, *fields, pid=1, flags=0, step=1000, lost=0):
        """Each record gets a page, and a time extend before it."""
        number = self.ids.setdefault(event, 300 + len(self.ids))
        self.formats[event] = (f"name: {event.split('/')[1]}\nID: {number}\nformat:\n{self.describe(COMMON)}\n"
                               f"{self.describe(fields, 8)}\nprint fmt: {print_format}\n")
        values = [self.pack(code, *(value if isinstance(value, list) else [value])) for _, code, value in fields]
        end = 8 + sum(4 if "__data_loc" in field[0] else len(value) for field, value in zip(fields, values))
        body, tail = self.pack("HBBi", number, flags, 1, pid), b""
        for field, value in zip(fields, values):
            if "__data_loc" in field[0]:
                value, tail = self.pack("I", len(value) << 16 | end + len(tail)), tail + value
            body += value
        body += tail + bytes(-len(body + tail) % 4)
        data = self.header(30, 5) + self.pack("I", 1)
        data += self.header(len(body) // 4, 7) if len(body) <= 112 else self.header(0, 7) + self.pack("I", len(body) + 4)
        data += body
        self.time += step
        page = self.pack("Q" + self.long, self.time - 2**27 - 12, len(data) | (3 << 30 if lost else 0)) + data
        self.pages.append((page + self.pack(self.long, lost)).ljust(PAGE_SIZE, b"\0"))

    def header(self, kind, delta):
        return self.pack("I", delta << 5 | kind if self.order == "<" else kind << 27 | delta)

    def switch(self, previous, state, following, print_format=MODERN_STATES, step=1000):
        def thread(role, pid):
            return [(f"char {role}_comm[16]", "16s", b"t%d" % pid), (f"pid_t {role}_pid", "i", pid), (f"int {role}_prio", "i", 120)]
        self.add("sched/sched_switch", print_format, *thread("prev", previous), ("long prev_state", self.long.lower(), state),
                 *thread("next", following), pid=previous, step=step)

    def header_page(self):
        return self.describe([("u64 timestamp", "Q"), ("local_t commit", self.long.lower()),
                              ("char data", f"{PAGE_SIZE - 8 - self.long_size}s")])

    def save(self, path):
        """As a trace.dat of version 6."""
        def sized(code, text):
            return self.pack(code, len(text.encode())) + text.encode()

        def group(name):
            texts = [text for event, text in self.formats.items() if event.startswith(name + "/")]
            return self.pack("I", len(texts)) + b"".join(sized("Q", text) for text in texts)

        groups = sorted({event.split("/")[0] for event in self.formats} - {"ftrace"})
        head = b"\x17\x08\x44tracing6\0" + self.pack("BBI", self.order == ">", self.long_size, PAGE_SIZE)
        head += b"header_page\0" + sized("Q", self.header_page()) + b"header_event\0" + sized("Q", "") + group("ftrace")
        head += self.pack("I", len(groups)) + b"".join(name.encode() + b"\0" + group(name) for name in groups)
        head += sized("I", self.kallsyms) + sized("I", self.printk_formats) + sized("Q", "1 init\n") + self.pack("I", 1)
        if self.uname:
            head += b"options  \0" + self.pack("H", 5) + sized("I", self.uname + "\0") + self.pack("H", 0)
        start = (len(head) // PAGE_SIZE + 2) * PAGE_SIZE
        head += b"flyrecord\0" + self.pack("QQ", start, len(self.pages) * PAGE_SIZE)
        Path(path).write_bytes(head.ljust(start, b"\0") + b"".join(self.pages))


class ReplayCase(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(directory.name)

    def output_of(self, *command, text=None):
        run = subprocess.run(command, input=text, capture_output=True, text=True, errors="replace", timeout=120)
        self.assertEqual(run.returncode, 0, run.stderr)
        return run.stdout

    def convert(self, path, **options):
        config = {"data_sources": [{"config": {"name": "linux.ftrace", "ftrace_config": options}}]}
        self.output_of(BINDIR / "probesd", "-c", "-", "--replay", path, "-o", "t", text=json.dumps(config))

    def dump(self, *flags):
        return self.output_of(BINDIR / "probesctl", "dump", *flags, "t").splitlines()

    def replay(self, recording, **options):
        """Returns what the dump shows of each event's fields."""
        recording.save("trace.dat")
        self.convert("trace.dat", **options)
        return [line.split(": ", 2)[2] for line in self.dump() if line.count(": ") > 1]

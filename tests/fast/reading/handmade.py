"""Traces written field by field, sharing nothing with probesd's writers, and a case that reads them."""

import json
import os
import struct
import subprocess
import tempfile
import unittest
import zlib
from pathlib import Path

BINDIR = Path(os.environ["PROBESD_BINDIR"])
SOURCE_DIR = Path(os.environ["PROBESD_SOURCE_DIR"])
TIMEOUT_S = 120

RUNNABLE, SLEEPING, PREEMPTED = 0, 1, 0x100
INT64, UINT64, STRING, BYTES = 3, 4, 9, 12
BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4


def varint(number):
    number &= 2**64 - 1
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def field(number, *values):
    """A number, or the concatenation of texts and bytes."""
    if values and isinstance(values[0], int):
        return varint(number << 3) + varint(values[0])
    if values and isinstance(values[0], float):
        return varint(number << 3 | 1) + struct.pack("<d", values[0])
    body = b"".join(value.encode() if isinstance(value, str) else value for value in values)
    return varint(number << 3 | 2) + varint(len(body)) + body


def numbered(*values):
    return b"".join(field(number, value) for number, value in enumerate(values, 1))


def packet(*fields, sequence=1):
    return field(1, field(10, sequence), *fields)


def deflated(*packets):
    return field(1, field(50, zlib.compress(b"".join(packets), 1)))


def bundle(cpu, *fields, lost=False, previous_end=0, sequence=None, beside=b""):
    body = field(1, field(1, cpu), field(3, int(lost)), field(10, previous_end), *fields)
    return packet(body, beside, sequence=sequence or 10 + cpu)


def event(time, pid, number, *payload, tag=2):
    return field(tag, field(1, time), field(2, pid), field(number, *payload))


def marker(time, pid, text):
    return event(time, pid, 3, field(2, text))


def switch(time, previous, state, following, tag=2):
    """Threads are (pid, name)."""
    return event(time, previous[0], 4, numbered(previous[1], previous[0], 120, state, following[1], following[0], 120), tag=tag)


def waking(time, waker, woken, number=20):
    return event(time, waker[0], number, numbered(woken[1], woken[0], 120), field(5, 0))


def compact_switches(*rows):
    """Each is (time, state, thread)."""
    times, states, threads = zip(*rows)
    steps = [later - earlier for earlier, later in zip((0, *times), times)]
    columns = {1: steps, 2: states, 3: [pid for pid, _ in threads], 4: [120] * len(rows), 6: range(len(rows))}
    return field(4, *(field(5, name) for _, name in threads),
                 *(field(number, *map(varint, values)) for number, values in columns.items()))


def descriptor(number, group, name, *fields):
    """Each field is (name, type)."""
    described = (field(2, field(1, label), field(3, place), field(5, kind)) for place, (label, kind) in enumerate(fields, 1))
    return field(11, field(1, number), field(2, field(1, name), *described), field(3, group))


def name_table(mask, names, flags=False, otherwise=None, condition=None):
    """The condition is (field, mask, low, high)."""
    return field(5, field(1, mask), field(2, int(flags)), *(field(3, numbered(*entry)) for entry in names.items()),
                 field(4, otherwise) if otherwise else b"", field(5, numbered(*condition)) if condition else b"")


def event_type(group, name, *fields):
    """Each field is (name, kind, size, is signed, name tables...)."""
    return field(2044, numbered(group, name), *(field(3, numbered(*each[:4]), *each[4:]) for each in fields))


def complete_until(time):
    return packet(field(2040, time))


def track(uuid, name):
    return packet(field(60, numbered(uuid, name)))


def point(time, uuid, kind, name=None, value=None, **arguments):
    body = [field(9, kind), field(11, uuid)]
    if name is not None:
        body.append(field(23, name))
    if value is not None:
        body.append(field(44 if isinstance(value, float) else 30, value))
    body += [field(4, field(10, key), field(4 if isinstance(given, int) else 6, given)) for key, given in arguments.items()]
    return packet(field(8, time), field(11, *body))


def loss(time, cpu, count):
    return track(99, "Lost data") + point(time, 99, INSTANT, "lost", source="linux.ftrace", stage="kernel buffer", cpu=cpu, count=count)


def system(release="6.12.0", machine=os.uname().machine):
    return packet(field(45, field(1, numbered("Linux", "#1", release, machine))))


def threads(*described):
    """Each is (tid, name, tgid)."""
    return packet(field(2, *(field(2, numbered(*thread)) for thread in described)))


def strict_json(text):
    def refuse(constant):
        raise ValueError(f"{constant} is not JSON")

    return json.loads(text, parse_constant=refuse)


class ReadingCase(unittest.TestCase):
    """Each test runs in an empty directory, where "t" is the trace."""

    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.addCleanup(os.chdir, "/")
        os.chdir(directory.name)

    def write(self, *packets):
        Path("t").write_bytes(b"".join(packets))

    def run_probesctl(self, *arguments, status=0, **options):
        run = subprocess.run([BINDIR / "probesctl", *arguments], capture_output=True, timeout=TIMEOUT_S, **options)
        run.out, run.err = run.stdout.decode(), run.stderr.decode()
        self.assertEqual(run.returncode, status, run.err)
        return run

    def quiet_output(self, *arguments):
        run = self.run_probesctl(*arguments, "t")
        self.assertEqual(run.err, "")
        return run.out

    def lines(self, *arguments):
        """With runs of spaces closed up."""
        return [" ".join(line.split()) for line in self.quiet_output("dump", *arguments).splitlines()]

    def records(self, *arguments):
        return [strict_json(line) for line in self.quiet_output("dump", "--json", *arguments).splitlines()]

    def times(self, *arguments):
        return [record["ts"] for record in self.records(*arguments)]

    def summary(self, *arguments):
        return strict_json(self.quiet_output("summary", "--json", *arguments))

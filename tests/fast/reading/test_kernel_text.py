#!/usr/bin/python3 -B
"""A dump shows each name that the kernel's own text of the same events shows.

$PROBESD_SNAPSHOTS may hold a pattern for other archives or directories to check instead."""

import glob
import re
import tarfile
import unittest
from collections import Counter, defaultdict

from handmade import *

LINE = re.compile(r"^.*?-(?:\d+|\?) +\[(\d+)\] (?:\S+ )? *\d+\.\d+: (\w+): (.*)$", re.MULTILINE)
LITERAL = re.compile(r'"((?:[^"\\]|\\.)*)"')
WORD = re.compile(r"[\w.]*[A-Za-z][\w.]*|\b\d+\.\d+\.\d+\.\d+\b")
ADDRESS = re.compile(r"\d+(\.\d+){3}")


def lines_by_cpu_and_event(text):
    lines = defaultdict(list)
    for cpu, event, rest in LINE.findall(text):
        lines[int(cpu), event].append(rest)
    return lines


def words_of_format(snapshot, event):
    """Those that it prints always, and those that it prints for certain values."""
    formats = [path.read_text() for path in snapshot.glob(f"events/*/{event}/format")]
    literals = LITERAL.findall(formats[0].partition("print fmt:")[2]) if formats else []
    # As in kmalloc's "accounted=true", these name no value, but repeat a flag.
    names = set(WORD.findall(" ".join(literals[1:]))) - {"true", "false"}
    return Counter(WORD.findall(re.sub(r"%[-#0-9.*]*[a-zA-Z]+\d?", " ", "".join(literals[:1])))), names


class KernelText(ReadingCase):
    def unpack(self, path):
        if path.is_dir():
            return path
        with tarfile.open(path) as archive:
            archive.extractall(path.stem)
        return next(Path(path.stem).rglob("events")).parent

    def check(self, snapshot):
        """Returns how many names it has found."""
        subprocess.run([BINDIR / "probesd", "--replay", snapshot, "-o", "t"], check=True, capture_output=True, timeout=TIMEOUT_S)
        shown = lines_by_cpu_and_event(self.quiet_output("dump"))
        missing, found = {}, 0
        for (cpu, event), lines in lines_by_cpu_and_event((snapshot / "trace").read_text(errors="replace")).items():
            labels, names = words_of_format(snapshot, event)
            named = [{word for word in Counter(WORD.findall(line)) - labels if word in names or ADDRESS.fullmatch(word)} for line in lines]
            if not any(named):
                continue
            self.assertEqual(len(shown[cpu, event]), len(lines), f"{event} on CPU {cpu}")
            for words, theirs, ours in zip(named, lines, shown[cpu, event]):
                found += len(words)
                if absent := words - set(WORD.findall(ours)):
                    missing[event] = f"{event}: {sorted(absent)} of\n  {theirs}\nis not in\n  {ours}"
        self.assertEqual(len(missing), 0, "\n" + "\n".join(missing.values()))
        return found

    def test_each_named_value_is_in_the_dump(self):
        found = 0
        for path in sorted(glob.glob(os.environ.get("PROBESD_SNAPSHOTS", f"{SOURCE_DIR}/tests/fixtures/*.tar.xz"))):
            snapshot = self.unpack(Path(path))
            if (snapshot / "trace").exists():
                with self.subTest(Path(path).name):
                    found += self.check(snapshot)
        self.assertGreater(found, 1000)


if __name__ == "__main__":
    unittest.main()

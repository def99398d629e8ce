#!/usr/bin/python3 -B
"""probesctl flame, and the cpu and waits reports, on traces that are written by hand."""

import gzip
import html
import json
import os
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path
from xml.etree import ElementTree

sys.path.append(os.environ["PROBESD_SOURCE_DIR"] + "/tests/fast/reading")
from handmade import ReadingCase, field, numbered, packet
from stacks import AWKWARD, MS, STACKS, START, sequence, stack_sample

# It runs inside the picture, and leaves what it sees in the element "seen".
BROWSING = """
const frame = name => [...document.querySelectorAll('.frame')].find(it => it.querySelector('text').textContent === name);
const width = name => Math.round(frame(name).querySelector('rect').getBoundingClientRect().width);
const mouse = (target, type) => target.dispatchEvent(new MouseEvent(type, {bubbles: true}));
const text = id => document.getElementById(id).textContent;
const seen = {whole: width('all'), before: width('render')};
mouse(frame('parse').querySelector('rect'), 'mouseover');
seen.hover = text('details');
mouse(frame('render').querySelector('rect'), 'click');
Object.assign(seen, {zoomed: width('render'), sibling: width('parse'), parent: width('main')});
mouse(document.getElementById('reset'), 'click');
seen.reset = width('render');
for (const typed of ['^(main|parse)$', 'alert(']) {
  document.getElementById('search').value = typed;
  document.getElementById('search').dispatchEvent(new Event('input'));
  seen[typed] = [text('matched'), document.querySelectorAll('.match').length];
}
document.getElementById('seen').textContent = JSON.stringify(seen);
"""


def running(*runs):
    """A sample each millisecond. A run is (thread, stack, count), and thread 6 is on CPU 1."""
    samples = [(thread, stack) for thread, stack, count in runs for _ in range(count)]
    return sequence(2, field(12, field(100, MS))) + b"".join(
        packet(field(8, START + index * MS), field(13, 2), field(66, numbered(thread - 5, 5, thread, STACKS.index(stack) + 1)), sequence=2)
        for index, (thread, stack) in enumerate(samples))


def block(at_ms, age_ms, weight_ms, *flags):
    details = field(100, numbered(age_ms * MS, age_ms * MS, ord("S")), *flags)
    return stack_sample(3, at_ms, 5, "main wait_for_lock", weight_ms, details)


UNFINISHED, HAS_WAKING = field(5, 1), field(6, 1)
CPU = running((5, "main parse", 60), (6, "main render", 25), (5, "main", 10), (5, "main awkward", 5))
# One block of 100 ms, in two samples; and one of 1 ms that stands for 20.
BLOCKS = (sequence(3, field(100, field(1, "off-cpu"))) + sequence(4, field(100, field(1, "wakers"))) + block(60, 60, 60, UNFINISHED)
          + stack_sample(4, 99, 6, "main unlock", 99, field(101, field(1, 5))) + block(100, 100, 40, HAS_WAKING)
          + block(200, 1, 20, field(7, 19)))


class Flame(ReadingCase):
    def setUp(self):
        super().setUp()
        self.write(CPU, BLOCKS)

    def need(self, program):
        if not shutil.which(program):
            print(f"SKIP: {program} is not installed")
            self.skipTest(program)

    def folded(self, *arguments):
        return self.run_probesctl("flame", "--format", "folded", *arguments, "t").out.splitlines()

    def test_folded(self):
        lines = self.folded()
        self.assertEqual(lines[:2] + lines[3:], ["janitor;main;render 25", "worker;main 10", "worker;main;parse 60"])
        self.assertRegex(lines[2], r'^worker;main;<script>alert\("&"\)</script>]]>,\\n\\x1b[^;]* 5$')

    def test_filters(self):
        for arguments in ("--comm", "janitor"), ("-P", "6"), ("-M", "1"), ("--from", "+60ms", "--to", "+84ms"):
            self.assertEqual(self.folded(*arguments), ["janitor;main;render 25"])
        self.assertIn("filters leave none", self.run_probesctl("flame", "--comm", "nobody", "t", status=1).err)

    def test_off_cpu(self):
        self.assertEqual(self.folded("--off-cpu"), ["worker;main;wait_for_lock 120000"])
        self.assertEqual(self.folded("--off-cpu", "--from", "+50ms", "--to", "+70ms"), ["worker;main;wait_for_lock 20000"])
        self.assertIn("worker;main;wait_for_lock;[woken by];unlock;main;janitor 40000", self.folded("--wakers"))

    def test_names_the_flag_that_was_missing(self):
        for packets, arguments, flag in (CPU, ["--off-cpu"], "--off-cpu"), (BLOCKS, [], "--profile"):
            self.write(packets)
            self.assertIn(f"probesd {flag}", self.run_probesctl("flame", *arguments, "t", status=1).err)
        self.assertEqual(os.listdir(), ["t"])

    def test_replaces_no_file_unasked(self):
        Path("flame.svg").write_text("mine")
        self.assertIn("flame-2.svg", self.run_probesctl("flame", "t").err)
        self.assertIn("overwrite the trace", self.run_probesctl("flame", "-o", "./t", "t", status=2).err)
        self.assertEqual((Path("flame.svg").read_text(), Path("t").read_bytes()), ("mine", CPU + BLOCKS))

    def test_difference_allows_for_length(self):
        Path("before").write_bytes(running((5, "main parse", 1600), (5, "main unlock", 401)))
        self.write(running((5, "main parse", 800), (5, "main render", 201)))
        self.assertEqual(self.folded("before"), ["worker;main;parse 800 800", "worker;main;render 0 201", "worker;main;unlock 200 0"])
        picture = self.run_probesctl("flame", "-o", "-", "before", "t").out
        colours = {name: colour for colour, name in re.findall(r'fill="([^"]*)"/><text[^>]*>(\w+)<', picture)}
        self.assertEqual([colours[name][:6] for name in ("parse", "render", "unlock")], ["#ddd", "hsl(0,", "hsl(21"])

    def test_names_stay_text_in_svg(self):
        picture = ElementTree.fromstring(self.run_probesctl("flame", "-o", "-", "t").stdout)
        self.assertEqual(len(picture.findall(".//{*}script")), 1)
        self.assertTrue([text for text in picture.iterfind(".//{*}text") if (text.text or "").startswith('<script>alert("&")')])

    def test_svg_in_chromium(self):
        self.need("chromium")
        picture = self.run_probesctl("flame", "-o", "-", "t").out.rstrip().removesuffix("</svg>")
        Path("page.svg").write_text(f'{picture}<text id="seen"/><script><![CDATA[{BROWSING}]]></script></svg>')
        page = subprocess.run(["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--user-data-dir=browser",
                               "--host-resolver-rules=MAP * ~NOTFOUND", "--disable-background-networking", "--dump-dom",
                               Path("page.svg").resolve().as_uri()], capture_output=True, text=True, timeout=300, check=True)
        seen = json.loads(html.unescape(re.search(r'id="seen">(.*?)</text>', page.stdout)[1]))
        self.assertAlmostEqual(seen["before"], seen["whole"] / 4, delta=2)
        self.assertEqual([seen[key] for key in ("zoomed", "sibling", "parent", "reset")], [seen["whole"], 0, seen["whole"], seen["before"]])
        self.assertRegex(seen["hover"], r"^parse \(60 samples, 60.* ms, 60.00%\)$")
        self.assertEqual((seen["^(main|parse)$"], seen["alert("]), (["Matched: 100.0%", 3], ["Matched: 5.0%", 1]))

    def test_pprof(self):
        self.run_probesctl("flame", "--format", "pprof", "t")
        self.assertIn(b"nanoseconds", gzip.decompress(Path("profile.pb.gz").read_bytes()))
        self.need("go")
        top = subprocess.run(["go", "tool", "pprof", "-top", "-symbolize=none", "profile.pb.gz"], capture_output=True, text=True, check=True,
                             env={"GOCACHE": os.path.abspath("cache"), **os.environ}).stdout
        self.assertRegex(top, r"60ms +60.00% .* 60ms +60.00% +parse")
        self.assertRegex(top, r"10ms +10.00% .* 100ms +100% +main")
        self.assertNotIn("\x1b", top)

    def rows(self, kind):
        report = json.loads(self.run_probesctl("report", kind, "--json", "t").out)
        return {table["id"]: table["rows"] for table in report["reports"][0]["tables"]}

    def test_cpu_report(self):
        tables = self.rows("cpu")
        self.assertEqual([(row["function"], row["total_ns"]) for row in tables["functions"][:3]],
                         [("parse", 60 * MS), ("render", 25 * MS), ("main", 10 * MS)])
        self.assertEqual((tables["callers"][0]["function"], tables["callers"][0]["total_ns"]), ("main", 100 * MS))
        self.assertEqual([row["count"] for row in tables["threads"]], [75, 25])

    def test_waits_report(self):
        tables = self.rows("waits")
        self.assertEqual([(row["function"], row["count"], row["total_ns"]) for row in tables["places"]], [("wait_for_lock", 21, 120 * MS)])
        self.assertEqual([tables["wakers"][0][key] for key in ("functions", "count", "total_ns")], ["wait_for_lock <- unlock", 1, 100 * MS])


if __name__ == "__main__":
    unittest.main()

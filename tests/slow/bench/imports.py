"""Converting a trace.dat, beside `trace-cmd report` on the same file."""
import os
import struct
import subprocess
import tarfile
from pathlib import Path

import features
import tracers

SAMPLES = Path(__file__).resolve().parents[2] / "fixtures/trace-cmd/linux-6.12.tar.xz"
GUEST_CPUS = 4
PAGE = 4096
SIZES = {"small": 1 << 20, "large": 300 << 20}  # of the pages
FORMS = {"version 6": ["--file-version", "6"], "version 7": ["--compression", "none"], "zstd": ["--compression", "zstd"], "zlib": ["--compression", "zlib"]}


def trace_cmd(*arguments):
    subprocess.run(["trace-cmd", *map(str, arguments)], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def skip_blobs(data, at, count):
    for _ in range(count):
        at += 8 + struct.unpack_from("<Q", data, at)[0]
    return at


def split(path):
    """A file of version 6: all before its symbols, its symbols, all up to its pages' table, and each CPU's pages."""
    data = Path(path).read_bytes()
    at = skip_blobs(data, data.index(b"header_event\0") + 13, 1)
    at = skip_blobs(data, at + 4, *struct.unpack_from("<I", data, at))
    groups, = struct.unpack_from("<I", data, at)
    at += 4
    for _ in range(groups):
        at = data.index(0, at) + 1
        at = skip_blobs(data, at + 4, *struct.unpack_from("<I", data, at))
    end = at + 4 + struct.unpack_from("<I", data, at)[0]
    table = data.index(b"flyrecord\0", end) + 10
    runs = struct.iter_unpack("<QQ", data[table:table + 16 * GUEST_CPUS])
    return data[:at], data[at + 4:end], data[end:table], [data[offset:offset + size] for offset, size in runs]


def assemble(path, size):
    """As `trace-cmd extract` would save it: every format of the guest's kernel, a whole table of symbols (this
    machine's, beside those in use), and a sample's pages repeated at later and later times on two CPUs."""
    with tarfile.open(SAMPLES) as archive:
        archive.extractall()
    trace_cmd("convert", "--file-version", "6", "-i", "overrun.dat", "-o", "formats.dat")
    _, symbols, middle, runs = split("v6.dat")
    symbols = Path("/proc/kallsyms").read_bytes() + symbols
    head = split("formats.dat")[0] + struct.pack("<I", len(symbols)) + symbols + middle
    start = (len(head) // PAGE + 2) * PAGE
    rounds = max(size // (len(runs[0]) + len(runs[1])), 1)
    table = struct.pack("<QQQQ", start, rounds * len(runs[0]), start + rounds * len(runs[0]), rounds * len(runs[1]))
    with open(path, "wb") as file:
        file.write((head + table.ljust(16 * GUEST_CPUS, b"\0") + struct.pack("<Q", 7) + b"[local]").ljust(start, b"\0"))
        for pages in map(bytearray, runs[:2]):
            for _ in range(rounds):
                file.write(pages)
                for at in range(0, len(pages), PAGE):
                    struct.pack_into("<Q", pages, at, struct.unpack_from("<Q", pages, at)[0] + 10**9)


def report_ms(path):
    return features.run_timed("trace-cmd", "report", path, stderr=subprocess.DEVNULL)[:1]


def rows(size, assembled, runs):
    offered = subprocess.check_output(["trace-cmd", "list", "-c"], text=True)
    path = Path("trace.dat")
    for form, arguments in FORMS.items():
        if form == "zlib" and form not in offered:
            print("This trace-cmd has no zlib; put one that has first in PATH to measure that too.")
            continue
        trace_cmd("convert", *arguments, "-i", assembled, "-o", path)
        os.sync()
        wall_ms, cpu_ms, peak = features.medians(runs, lambda: features.timed("--replay", path))
        count = tracers.count_events(tracers.OUTPUT)[0]
        theirs_ms, = features.medians(runs, lambda: report_ms(path))
        yield (f"{size}, {form}", f"{path.stat().st_size / 2**20:.1f}", count,
               *(f"{figure:.0f}" for figure in (wall_ms, cpu_ms, peak, theirs_ms)), f"{theirs_ms / wall_ms:.1f}")


def run(options):
    table = []
    for name, size in SIZES.items():
        assemble("assembled.dat", int(size * options.scale))
        table += rows(name, "assembled.dat", options.runs)
    tracers.print_table(["trace.dat", "MiB", "Events", "Wall ms", "CPU ms", "Peak MiB", "trace-cmd report, ms", "Times as fast"], table)

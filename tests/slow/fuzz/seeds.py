"""The first inputs of each fuzz target, from the fixtures. The targets say what an input means.

Each function here takes the directory of the unpacked fixtures, and yields inputs.
"""
import itertools
import json
import os
import pathlib
import re
import shutil
import struct
import subprocess
import sys
import zlib

SOURCE = pathlib.Path(os.environ["PROBESD_SOURCE_DIR"])
sys.path.append(str(SOURCE / "tests/fast/reading"))
sys.path.append(str(SOURCE / "tests/fast/reports"))
import handmade  # noqa: E402
import schedules  # noqa: E402
import test_flame  # noqa: E402
import test_kinds  # noqa: E402
from handmade import field, numbered  # noqa: E402

SEPARATOR = b"\n%%\n"
PAGE_SIZE = 4096
CPU_SEQUENCE = 3
PAGE_HEADER = struct.Struct("<QQ")
COMMON_FIELDS = [("unsigned short common_type", 2), ("unsigned char common_flags", 1),
                 ("unsigned char common_preempt_count", 1), ("int common_pid", 4)]
PRINTK_FORMATS = rb'''0x1 : "%d %5u %-08.3lx %hhd %llo %c %% %s\n"
0x2 : "%*d %.*s %pS %ps %px %pI4 %zu \"\t"
'''


def parts(choices, *pieces):
    return bytes([choices]) + SEPARATOR.join(p.encode() if isinstance(p, str) else p for p in pieces)


def records(snapshot):
    """Each event in a snapshot, in the order of its CPU."""
    for path in sorted(snapshot.glob("per_cpu/*/trace_pipe_raw")):
        pages = path.read_bytes()
        for page in range(0, len(pages), PAGE_SIZE):
            at = page + PAGE_HEADER.size
            end = at + (PAGE_HEADER.unpack_from(pages, page)[1] & 0xFFFF)
            while at < end:
                header, word = struct.unpack_from("<II", pages, at)
                kind = header & 31
                size = 4 + word if kind in (0, 29) else 8 if kind > 29 else 4 + 4 * kind
                if kind < 29:
                    yield pages[at + (4 if kind else 8):at + size]
                at += size


def samples(snapshot):
    """For each format file: its group, its text, and its first two records."""
    by_id = {}
    for record in records(snapshot):
        by_id.setdefault(int.from_bytes(record[:2], "little"), []).append(record)
    for path in sorted(snapshot.glob("events/*/*/format")):
        text = path.read_text()
        yield path.parts[-3], text, by_id.get(int(re.search(r"ID: (\d+)", text)[1]), [])[:2]


def page_of(events, flags=0):
    body = struct.pack("<II", 30, 1)  # extends the time
    for event in events:
        is_small = len(event) <= 112
        body += struct.pack("<I", 1000 << 5 | len(event) // 4 * is_small)
        body += (b"" if is_small else struct.pack("<I", len(event) + 4)) + event
    return PAGE_HEADER.pack(1 << 32, len(body) | flags) + body


def format_file(name, fields, print_format='""'):
    text, offset = f"name: {name}\nID: 9\nformat:\n", 0
    for declaration, size in COMMON_FIELDS + fields:
        is_signed = int(declaration.startswith(("int", "s16")))
        text += f"\tfield:{declaration};\toffset:{offset};\tsize:{size};\tsigned:{is_signed};\n"
        offset += size
    return text + f"\nprint fmt: {print_format}\n"


def seed_format(data):
    for snapshot in ("snapshot", "graph"):
        for index, (group, text, events) in enumerate(samples(data / snapshot)):
            for choices in (3, index * 36 % 256):
                yield parts(choices, group, text, *(event[2:] for event in events or [bytes(64)]))
    address = (data / "snapshot/printk_formats").read_text().split()[0]
    yield parts(0, "ftrace", (data / "snapshot/events/ftrace/bprint/format").read_text(),
                bytes(14) + struct.pack("<Q", int(address, 16)) + bytes(8))
    yield parts(0, "wide", format_file("wide", [("int f", 4)] * 32 + [("char s[8]", 8)]), bytes(150))
    yield parts(0, "ipi", format_file("ipi_raise", [("__data_loc unsigned long[] target_cpus", 4),
                                                    ("const char * reason", 8)]),
                bytes(6) + struct.pack("<HHQQ", 20, 8, 1, 0b1101))
    yield parts(0, "odd", format_file(
        "odd", [("u8 a[4]", 4), ("u8 b[28]", 28), ("s16 c[2]", 4), ("__rel_loc char[] d", 4)],
        '"%pI4 %pISpc %s", REC->a, (void *)REC->b, REC->d'), bytes(10) + b"\2" + bytes(40))


def seed_page(data):
    snapshot = data / "snapshot"
    for index, (_, _, events) in enumerate(samples(snapshot)):
        yield parts(index % 8, "", page_of(events))
    events = list(records(snapshot))
    for choices, start in enumerate(range(0, len(events), len(events) // 8)):
        yield parts(0x41 + 8 * (choices % 4), "", page_of(events[start:start + 10]),
                    page_of(events[start + 10:start + 20], 3 << 30) + bytes(8))
    yield parts(0x21, (snapshot / "events/header_page").read_text(), page_of(events[:4]))


def seed_printk(data):
    yield parts(0, PRINTK_FORMATS, bytes(range(1, 40)) + bytes(9))
    yield parts(1, PRINTK_FORMATS, (b"\3" + bytes(3)) * 20)
    yield parts(0, (data / "snapshot/printk_formats").read_bytes()[:400], "")


def go_table():
    """One function with a frame, at the start of .text."""
    header = struct.pack("<IHBB8Q", 0xfffffff1, 0, 1, 8, 1, 0, 0, 72, 0, 0, 80, 88)
    record = struct.pack("<5I", 0, 0, 0, 0, 1).ljust(44, b"\0")
    return header + b"main.f\0\0" + b"\0\2\4\x30\x40\0\0\0" + struct.pack("<3I", 0, 12, 68) + record


def seed_elf(data):
    (data / "go-table").write_bytes(go_table())
    build = 'cc -O2 -shared -fPIC -nostdlib -Wl,-z,noseparate-code,-z,max-page-size=16,-z,norelro "$0" -o elf '
    for rest in ("-g", "-gdwarf-4 -gz -Wl,--no-eh-frame-hdr",
                 "; xz -c elf >mini; objcopy -S --add-section .gnu_debugdata=mini --add-gnu-debuglink=mini elf",
                 "-fno-asynchronous-unwind-tables; objcopy -S --add-section .gopclntab=go-table elf"):
        subprocess.run(["sh", "-ec", build + rest, SOURCE / "tests/fast/services/programs/calls.c"],
                       cwd=data, check=True)
        yield (data / "elf").read_bytes()


def seed_jit_map(_):
    yield b"10 20 LazyCompile:*f a.js:1\n0x18 0x4 inner\n8 40 outer\nffffffffffffffff 2 wraps\n"


def seed_kallsyms(data):
    yield (data / "snapshot/kallsyms").read_bytes()[:600] + b"\r\nffffffff80000000 t a\t[m]\n"
    yield b"c1000010 T b\nc1000000 t a\t[m]\nc1000000 W __pfx_a\nc1000020 T _etext\n00000000 d e\n"


def seed_proc(_):
    yield parts(0, "MemTotal:  1000 kB\nActive(anon): 7 kB\n", "nr_free_pages 5\n",
                "cpu  9 9\ncpu4 1 2 3 4 5 6 7 8 0 0\nintr 30 0 30\nprocesses 77\nsoftirq 5 0 5\n",
                "some avg10=0.00 total=12\nfull avg10=0.00 total=3\n",
                "   8       0 sda" + " 12" * 17 + "\n", "2400000\n", "45000\n", "acpitz\n")
    status = ("Name:\ta\\nb\nTgid:\t7\nPPid:\t2\nUid:\t0\t0\nNSpid:\t7\t1\nVmSize:\t 9 kB\n"
              "VmRSS:\t 5 kB\nThreads:\t2\n")
    for reader in (1, 2):
        yield parts(reader, status, "sh\0-c\0a b\0", "7 (a) b) S" + " 3" * 30 + "\n", "9 5 1\n",
                    "-17\n", "Rss: 5 kB\nPss: 4 kB\n", status, status)
    yield parts(3, "processor\t: 0\nmodel name\t: A\n\nprocessor\t: 1\nuarch\t: b\n", "8 16 \n", "512\n")
    yield parts(4, "6,1,500,-;hello\n SUBSYSTEM=pci\n12,5,900,c;a\\x0ab\n")
    yield parts(5, "0-3,8, 40-70", r"36 35 98:0 / /a\040b rw master:1 - ext4 /dev/root rw",
                "entries: 3\noverrun: 1\ndropped events: 2\noldest event ts: 1.5\n")


def sized(width, contents):
    return len(contents).to_bytes(width, "little") + contents


def small_dat(snapshot, version, compresses=False):
    """Two instances with a few events, so that a mutation is likely to hit something."""
    chosen = [(group, text.split("print fmt")[0].encode() + b'print fmt: ""\n', events[:1])
              for group, text, events in samples(snapshot)
              if re.match("name: (sched_switch|print|workqueue_execute_end)\n", text)]
    page = page_of([event for _, _, events in chosen for event in events]).ljust(256, b"\0")
    header_page = (snapshot / "events/header_page").read_bytes().replace(b"4080", b"240")
    blocks = [
        b"header_page\0" + sized(8, header_page) + b"header_event\0" + sized(8, b""),
        struct.pack("<I", 1) + sized(8, chosen[0][1]),
        struct.pack("<I", len(chosen) - 1) + b"".join(
            group.encode() + b"\0" + struct.pack("<I", 1) + sized(8, text)
            for group, text, _ in chosen[1:]),
        sized(4, (snapshot / "kallsyms").read_bytes()[:100]),
        sized(4, b'0x1 : "%d"\n'),
        sized(8, b"1 init\n"),
    ]

    def option(number, contents):
        return struct.pack("<H", number) + sized(4, contents)

    def packed(contents):
        squeezed = zlib.compress(contents, 0)
        return struct.pack("<II", len(squeezed), len(contents)) + squeezed

    def section(number, contents):
        return struct.pack("<HHI", number, compresses, 0) + sized(8, contents)

    options = (option(1, b"0x10\0") + option(2, b"CPU: 0\noverrun: 3\n\0") + option(4, b"[mono]\0") +
               option(5, b"Linux host 6.1 x86_64\0") + option(14, struct.pack("<IIQ", 3, 1, 0)))
    dat = b"\x17\x08\x44tracing%d\0\0\x08" % version + struct.pack("<I", len(page))
    if version == 6:
        table = b"flyrecord\0" + struct.pack("<QQ", 3072, len(page)) + sized(8, b"[mono]")
        dat += b"".join(blocks) + struct.pack("<I", 1) + b"options  \0" + options
        dat += option(3, struct.pack("<Q", 3072 + len(page)) + b"b\0") + b"\0\0" + table
        return dat.ljust(3072, b"\0") + page + table
    dat += b"zlib\0\0" if compresses else b"none\0\0"
    body, start = b"", len(dat) + 8
    for number, block in enumerate(blocks, 16):
        options += option(number, struct.pack("<Q", start + len(body)))
        body += section(number, packed(block) if compresses else block)
    pages = struct.pack("<I", 2) + 2 * packed(page) if compresses else 2 * page
    for name in (b"", b"b"):
        at = start + len(body)
        options += option(3, struct.pack("<Q", at) + name + b"\0mono\0" +
                          struct.pack("<IIIQQ", len(page), 1, 0, at + 16, len(pages)))
        body += section(3, pages)
    options += option(0, bytes(8))
    return (dat + struct.pack("<Q", start + len(body)) + body +
            struct.pack("<HHI", 0, 0, 0) + sized(8, options))


def seed_trace_dat(data):
    yield small_dat(data / "snapshot", 6)
    yield small_dat(data / "snapshot", 7)
    yield small_dat(data / "snapshot", 7, compresses=True)
    yield (data / "date.dat").read_bytes()


def seed_config(_):
    for pattern in ("schemas/presets/*.json", "tests/fast/config/samples/*"):
        for path in sorted(SOURCE.glob(pattern)):
            yield re.sub(rb"\n +", b"\n", path.read_bytes())
    yield rb"""duration_ms: 0x10 buffers: [<size_kb: 64; name: 'a\x41\101\u00e9' "b">] # c"""


def seed_control(_):
    def request(choices, verb, *fields):
        return bytes([choices]) + field(1, verb) + b"".join(field(*pair) for pair in fields)

    def config(**keys):
        return 2, json.dumps({"data_sources": [{"config": {"name": "fuzz"}}], **keys})

    file, directory, hangs_up = 1 << 2, 2 << 2, 1 << 4
    ring = {"buffers": [{"size_kb": 1024}]}
    for client in (0, 2):
        conversations = [
            [request(client, 1, config()), request(client, 2, config(), (4, 1)), request(client, 5)],
            [request(client | file, 3, config(deferred_start=True, flush_period_ms=1))] +
            [request(client, verb) for verb in (6, 7, 11, 10)],
            [request(client | file, 3, config(unique_session_name="a", **ring), (5, 1)),
             request(1, 4, (3, "a")), request(1 | file, 8), request(1 | hangs_up, 10)],
            [request(client | directory, 3, config(rotate_period_ms=1000), (6, "s.pftrace"))],
        ] + [
            [request(client | output, 3, config(trigger_config={
                "trigger_mode": mode, "triggers": [{"name": "t"}]}, **ring), *series),
             request(client, 9, (3, "t"), (7, 1)), request(client, 7)]
            for mode, output, series in (("STOP_TRACING", file, []), ("START_TRACING", file, []),
                                         ("CLONE_SNAPSHOT", directory, [(6, "s")]))
        ]
        yield from map(SEPARATOR.join, conversations)


def seed_traced(_):
    is_frame, is_command, has_memory, at_once, hangs_up = (1 << bit for bit in range(5))

    def command(number, *fields, choices=0):
        return bytes([is_command | choices]) + field(number, *fields)

    def set_up(instance, name, *config, session=1):
        placement = field(1, name) + field(2, instance) + field(4, session) + field(7, 100)
        return command(6, field(1, instance), field(2, placement, *config), choices=at_once)

    bound = field(2, 1) + field(4, numbered(1, 7), field(3, numbered(1, "Sync")))
    filters = field(22, field(1, numbered("a", 1, numbered("B", "b"))))
    sources = [
        ("linux.ftrace", field(100, field(1, "sched/sched_switch"), field(2, "freq"), field(10, 64),
                               field(12, field(1, 1)), filters, field(30, numbered("vfs_read", 1)),
                               field(35, 7), field(36, numbered("overwrite", 1)), field(37, "1"))),
        ("linux.inode_file_map", field(102, numbered(10, 10, 10, 1, "/"))),
        ("linux.process_stats", field(103, numbered(1, 1, 1, 100))),
        ("linux.sys_stats", field(104, numbered(10, 1, 10, 2, 10, 3)), field(9, 0), field(115, "")),
        ("linux.system_info", field(119, field(1, 0))),
        ("linux.ftrace", field(1000, '{"ftrace_config": {"raw_pointers": true}}')),
        ("linux.kmsg", field(1000, "target_buffer: 1")),
    ]
    both = field(1, 1), field(1, 2)
    for number, source in enumerate(sources):
        memory = command(3, field(1, 4), choices=has_memory * (number % 2))
        start = [bytes([is_frame]) + bound, memory, set_up(1, *source),
                 set_up(2, "perfetto.metatrace", session=1 + number % 2),
                 command(1, field(1, 1)), command(1, field(1, 2))]
        yield SEPARATOR.join([*start, command(5, *both, field(2, 9), field(3, 2)), command(7, *both),
                              command(2, field(1, 1)), command(2, field(1, 2))])
        yield SEPARATOR.join([*start, command(5, *both, field(2, 9), choices=hangs_up)])
    yield b"\0" + struct.pack("<I", len(bound)) + bound + SEPARATOR + bytes([is_frame]) + field(7, field(1, "no"))


def packets(trace):
    """probesd writes each length in four bytes."""
    while trace:
        size = 5 + sum((byte & 0x7F) << 7 * place for place, byte in enumerate(trace[1:5]))
        yield trace[:size]
        trace = trace[size:]


def replayed(data, name, events, **options):
    """What probesd makes of the first few records of these events."""
    small = data / "small"
    shutil.rmtree(small, ignore_errors=True)
    shutil.copytree(data / name, small)
    chosen = [record for _, text, found in samples(small) if re.match(f"name: ({events})\n", text)
              for record in found]
    for cpu, path in enumerate(sorted(small.glob("per_cpu/*/trace_pipe_raw"))):
        path.write_bytes(b"" if cpu else page_of(chosen).ljust(PAGE_SIZE, b"\0"))
    source = {"name": "linux.ftrace", "ftrace_config": {"raw_pointers": True, **options}}
    trace = subprocess.run(
        [handmade.BINDIR / "probesd", "-c", "-", "--replay", small, "-o", "-"],
        input=json.dumps({"data_sources": [{"config": source}]}).encode(), check=True,
        stdout=subprocess.PIPE, stderr=subprocess.DEVNULL).stdout
    # The host's packets have a random id, and come in any order with the CPU's.
    return b"".join(packet for packet in packets(trace) if packet[5:7] == field(10, CPU_SEQUENCE))


def made_up_trace():
    pairs = field(2, field(1, "a"), field(3, "b")), field(2, field(1, "c"), field(4, -1))
    return b"".join([
        handmade.system(), handmade.threads((7, "sh", 7)), handmade.loss(4000, 0, 3),
        handmade.track(1, "slices"), handmade.track(2, "counter"),
        handmade.point(5000, 1, handmade.BEGIN, "work", count=3, text="a\n"),
        handmade.point(5001, 1, handmade.END),
        handmade.point(5002, 2, handmade.COUNTER, value=7),
        handmade.point(5003, 2, handmade.COUNTER, value=0.5),
        handmade.packet(field(6, field(1, numbered(6, 9)), field(1, numbered(5, 4)))),
        handmade.packet(field(6, field(1, numbered(6, 99)), field(1, numbered(5, 94)))),
        handmade.packet(field(34, field(1, 2), field(2, numbered(0, 1, 2, 3)))),
        handmade.packet(field(2, field(1, numbered(8, 1, "/bin/sh")))),
        handmade.bundle(0, field(5, 4), handmade.event(6000, 7, 327, field(1, "wide"), *pairs),
                        handmade.event(6001, 7, 542, numbered("vfs_read", 1))),
    ])


def made_up_kernel_events():
    def call(time, name):
        return handmade.bundle(1, handmade.event(time, 7, 58, numbered(1, 1)),
                               beside=field(13, 1) + field(12, field(26, numbered(1, name))))

    one, two = (7, "one"), (8, "two")
    return b"".join([
        call(1, "a"), call(2, "a"), call(3, "b"),
        handmade.bundle(0, handmade.switch(10, one, 1, two), handmade.waking(20, two, one),
                        handmade.switch(30, two, 1, one), handmade.waking(40, one, two),
                        handmade.switch(70, one, 0, two), handmade.marker(80, 8, "B|8|" + "x" * 520),
                        handmade.marker(90, 8, "E|8"), lost=True),
        handmade.bundle(2, handmade.descriptor(65536, "g", "e", ("b", 12), ("f", 2), ("d", 1)),
                        handmade.event(5, 7, 65536, field(1, "ab"), b"\x15abcd", field(3, 0.5))),
    ])


def made_up_stall():
    """A span in which a thread waits for one that it has started, and for an interrupt."""
    one, two, idle, run, at = (7, "one"), (8, "two"), schedules.IDLE, schedules.run, schedules.at
    return handmade.system() + schedules.scope() + handmade.bundle(
        0, run(0, idle, 0, one), handmade.marker(at(1), 7, "B|7|request"), schedules.fork(2, one, two),
        run(3, one, handmade.SLEEPING, two), run(50, two, schedules.DISK_SLEEP, idle), schedules.wake(90, idle, two),
        run(91, idle, 0, two), schedules.wake(99, two, one), run(100, two, schedules.DEAD, one),
        handmade.marker(at(101), 7, "E|7"), run(102, one, handmade.SLEEPING, idle))


def made_up_work():
    """For the reports of calls, files, disks and interrupts."""
    kinds, thread = test_kinds, test_kinds.WRITER
    return handmade.system(machine="x86_64") + handmade.bundle(
        0, kinds.DESCRIPTORS, kinds.enter(1, kinds.OPEN, 1 << 40), kinds.happen(2, thread, "sys_path_open", "/a"),
        kinds.leave(3, kinds.OPEN, 3), kinds.enter(4, kinds.WRITE, 3), kinds.request(5, thread, "getrq", 0),
        kinds.request(6, thread, "rq_issue", 0), kinds.happen(7, 0, "irq_handler_entry", 9, "disk"),
        kinds.request(8, 0, "rq_complete", 0), kinds.happen(9, 0, "irq_handler_exit", 9), kinds.leave(10, kinds.WRITE, 4),
        kinds.happen(11, thread, "mm_vmscan_direct_reclaim_begin", 0), kinds.happen(12, thread, "mm_vmscan_direct_reclaim_end", 1),
        kinds.enter(13, kinds.DUP, 3), kinds.leave(14, kinds.DUP, 4), kinds.enter(15, kinds.CLOSE, 3), kinds.leave(16, kinds.CLOSE))


def seed_trace(data):
    traces = [
        replayed(data, "snapshot", "sched_switch|sched_waking"),
        replayed(data, "snapshot", "sched_.*|task_.*", compact_sched={"enabled": False}),
        replayed(data, "snapshot", "print|kernel_stack|open|sys_enter|kmalloc|.*irq.*|workqueue.*"),
        replayed(data, "graph", "funcgraph_.*"),
        made_up_trace(),
        made_up_kernel_events(),
        made_up_stall(),
        made_up_work(),
        test_flame.running((5, "main parse", 3), (6, "main awkward", 2)) + test_flame.BLOCKS,
        field(1, field(50, zlib.compress(made_up_trace(), 0))),
    ]
    assert all(traces)
    for trace in traces:
        for command, choices in itertools.product(range(8), (0, 3, 4, 9)):
            yield bytes([command << 4 | choices]) + trace


def dictionary(target):
    """Words for the fuzzer to insert, where comparisons do not show them to it."""
    words = {SEPARATOR.decode()}
    if target in ("config", "control", "traced"):
        schema = (SOURCE / "schemas/session.schema.json").read_text()
        names = set(re.findall(r'"([a-z0-9_]+|[A-Z_]+|linux\.\w+)"', schema))
        names = {name for name in names if not name.startswith(("VMSTAT_", "MEMINFO_"))}
        words |= names | {f'"{name}":1,' for name in names if name.islower()}
    if target == "format":
        sources = "".join(path.read_text() for path in SOURCE.glob("ftrace-plugin/formats/*.c"))
        words |= set(re.findall(r'(?<=["|*])[\w :>-]{2,30}(?=["|*])', sources))
    return "".join('"%s"\n' % "".join(f"\\x{byte:02x}" for byte in word.encode())
                   for word in sorted(words))

#!/usr/bin/python3 -B
"""What the reports make of the cases that a live machine cannot be made to produce."""

from schedules import *

WORKER, WRITER, IDLER = 20, 21, 0
DISK = os.makedev(8, 16)
READ, WRITE, OPEN, CLOSE, DUP = 0, 1, 2, 3, 32

TYPES = {
    "irq/irq_handler_entry": ("irq", "name"),
    "irq/irq_handler_exit": ("irq",),
    "irq/softirq_entry": ("vec",),
    "irq/softirq_exit": ("vec",),
    "irq_vectors/local_timer_entry": ("vector",),
    "irq_vectors/local_timer_exit": ("vector",),
    "vmscan/mm_vmscan_direct_reclaim_begin": ("order",),
    "vmscan/mm_vmscan_direct_reclaim_end": ("nr_reclaimed",),
    "vmscan/mm_vmscan_kswapd_wake": ("order",),
    "vmscan/mm_vmscan_kswapd_sleep": ("nid",),
    "probesd_1/sys_path_open": ("filename",),
    "oom/mark_victim": ("pid",),
    **{f"block/block_{name}": ("dev", "sector", "nr_sector", "rwbs")
       for name in ("getrq", "rq_issue", "rq_requeue", "rq_complete", "bio_frontmerge")},
}
NUMBERS = {name.split("/")[1]: 70000 + index for index, name in enumerate(TYPES)}
DESCRIPTORS = b"".join(descriptor(70000 + index, *name.split("/"), *((each, STRING if each in ("name", "rwbs", "filename") else UINT64) for each in fields))
                       for index, (name, fields) in enumerate(TYPES.items()))


def at(microseconds):
    return 10**9 + microseconds * 1000


def happen(time, pid, name, *values):
    return event(at(time), pid, NUMBERS[name], numbered(*values))


def request(time, pid, name, sector, count=8, rwbs="W"):
    return happen(time, pid, f"block_{name}", DISK, sector, count, rwbs)


def enter(time, number, fd=0, pid=WRITER):
    return event(at(time), pid, 329, field(1, number), field(2, fd), field(2, 0), field(2, 0))


def leave(time, number, result=0, pid=WRITER):
    return event(at(time), pid, 330, numbered(number, result))


def call(time, number, fd, result=0):
    return enter(time, number, fd) + leave(time + 1, number, result)


def open_file(since, until, fd, path):
    return packet(field(8, at(until)), field(9, field(2042, numbered(WRITER, at(since), numbered(fd, path)))))


def machine():
    names = (field(1, numbered(number, name)) for number, name in ((READ, "read"), (WRITE, "write"), (OPEN, "open"), (CLOSE, "close"), (DUP, "dup")))
    return packet(field(2042, *names)) + threads((WRITER, "writer", WRITER), (WORKER, "kworker", WORKER))


class Kinds(ScheduleCase):
    def write_events(self, *events):
        self.write(machine(), bundle(0, DESCRIPTORS, *events))

    def test_an_interrupt_is_taken_out_of_the_softirq_around_it(self):
        self.write_events(happen(0, IDLER, "softirq_entry", 3), happen(10, IDLER, "irq_handler_entry", 42, "eth0"),
                          happen(40, IDLER, "irq_handler_exit", 42), happen(50, IDLER, "local_timer_entry", 236),
                          happen(55, IDLER, "local_timer_exit", 236), happen(100, IDLER, "softirq_exit", 3))
        self.assertEqual(rows(self.table("irq", "interrupts")["rows"], "interrupt", "total_ns"), [("eth0 (irq 42)", 30000), ("local_timer", 5000)])
        self.assertEqual(rows(self.table("irq", "softirqs")["rows"], "total_ns"), [(65000,)])

    def test_a_request_belongs_to_its_maker_through_merges_and_requeues(self):
        self.write_events(request(0, WRITER, "getrq", 108), request(5, WRITER, "bio_frontmerge", 100),
                          *(request(time, WORKER, name, 100, 16) for time, name in ((10, "rq_issue"), (20, "rq_requeue"), (30, "rq_issue"))),
                          request(70, IDLER, "rq_complete", 100, 16),
                          request(80, WORKER, "rq_issue", 0, 0, "FF"), request(90, IDLER, "rq_complete", 2**64 - 1, 0, "FF"))
        self.assertEqual(rows(self.table("disk", "latency")["rows"], "request", "total_ns", "queued_ns"),
                         [("8,16 write", 40000, 30000), ("8,16 flush", 10000, 0)])
        self.assertEqual(rows(self.table("disk", "issuers")["rows"], "comm", "count", "total_bytes"), [("writer", 1, 8192)])

    def test_two_requests_for_one_sector_get_no_times(self):
        self.write_events(*(request(time, WRITER, name, 100) for time, name in enumerate(["rq_issue"] * 2 + ["rq_complete"] * 2)))
        self.assertEqual(self.table("disk", "latency")["rows"], [])
        self.assertEqual(rows(self.table("disk", "issuers")["rows"], "count"), [(2,)])

    def test_reclaim_and_its_victim(self):
        self.write_events(happen(0, WRITER, "mm_vmscan_direct_reclaim_begin", 0), happen(1, WORKER, "mm_vmscan_kswapd_wake", 0),
                          happen(5, WORKER, "mm_vmscan_kswapd_wake", 1), happen(11, WORKER, "mm_vmscan_kswapd_sleep", 0),
                          happen(300, WRITER, "mm_vmscan_direct_reclaim_end", 32), happen(400, WORKER, "mark_victim", WRITER))
        self.assertEqual(rows(self.table("memory", "reclaim")["rows"], "comm", "kind", "total_ns", "pages"),
                         [("writer", "direct reclaim", 300000, 32), ("kworker", "background reclaim", 10000, 0)])
        self.assertEqual(rows(self.table("memory", "oom_kills")["rows"], "comm"), [("writer",)])

    def test_no_call_is_paired_across_a_gap(self):
        self.write(machine(), bundle(0, call(0, READ, 3), enter(10, READ)),
                   bundle(0, leave(5000, READ), call(6000, READ, 3), lost=True, previous_end=at(10)))
        (report,) = strict_json(self.run_probesctl("report", "syscalls", "--json", "t").out)["reports"]
        self.assertEqual(rows(report["tables"][0]["rows"], "call", "count", "max_ns"), [("read", 2, 1000)])
        self.assertIn("1 calls", report["notes"][0])

    def test_a_poll_names_only_the_file_that_it_saw(self):
        self.write(machine(), bundle(0, call(0, WRITE, 3, 1), call(10, CLOSE, 3), call(20, WRITE, 3, 20), call(40, WRITE, 3, 300),
                                     call(50, CLOSE, 3), call(60, WRITE, 3, 4000)),
                   open_file(30, 31, 3, "/second"), open_file(45, 70, 3, "/second"))
        self.assertEqual(rows(self.table("files", "writes")["rows"], "file", "size_bytes"), [("/second", 320)])
        self.assertEqual(rows(self.table("files", "others")["rows"], "file", "written_bytes"), [("(fd 3)", 4001)])

    def test_the_path_of_an_open_follows_its_descriptor(self):
        self.write_events(enter(0, OPEN), happen(0, WRITER, "sys_path_open", "brief"), leave(1, OPEN, 3), call(10, DUP, 3, 4),
                          call(20, CLOSE, 3), call(30, WRITE, 4, 5), call(40, OPEN, 0, 3), call(50, WRITE, 3, 60))
        self.assertEqual(rows(self.table("files", "writes")["rows"], "file", "size_bytes"), [("brief", 5)])

    def test_many_calls_open_at_once(self):
        pids = range(1000, 4000)
        order = sorted(pids, key=lambda pid: pid * 7919 % 3001)
        self.write(machine(), bundle(0, *(enter(0, READ, pid=pid) for pid in pids), *(leave(2, READ, pid=pid) for pid in order)))
        self.assertEqual(rows(self.table("syscalls", "calls")["rows"], "count", "total_ns"), [(3000, 3000 * 2000)])


if __name__ == "__main__":
    unittest.main()

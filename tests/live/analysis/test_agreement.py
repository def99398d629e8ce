#!/usr/bin/python3 -B
"""probesctl against the SQL of Perfetto's trace_processor, on the same files.

$PROBESD_TRACES may hold a pattern for more traces to compare on."""

import csv
import glob
import os
import signal
import sys
import tarfile
import unittest
from collections import Counter

sys.path += [os.environ["PROBESD_SOURCE_DIR"] + folder for folder in ("/tests/fast/reading", "/tests/slow/bench")]
import tracers
from handmade import *

WORKLOAD = ["sh", "-c", "for i in 1 2 3 4 5 6; do ls -R /usr/share/doc | wc -l >/dev/null & done; wait; sleep 0.05"]
SCHED_EVENTS = ["sched/sched_switch", "sched/sched_waking", "sched/sched_process_free", "task/task_newtask", "task/task_rename",
                "workqueue/workqueue_execute_start", "irq/softirq_entry", "sched/sched_migrate_task"]
CAN_RECORD = os.access(tracers.TRACEFS / "instances", os.W_OK)

QUERIES = {
    "bounds": ("start_ts, end_ts", "trace_bounds"),
    "events": ("ts, cpu, ftrace_event.name, tid", "ftrace_event JOIN thread USING (utid)"),
    # docs/trace-format.md explains these switches, which end a slice where the kernel's is missing.
    "stand_ins": ("ts, cpu", "ftrace_event WHERE extract_arg(arg_set_id, 'next_prio') = 255"),
    "skipped": ("sum(value)", "stats WHERE name IN ('compact_sched_switch_skipped', 'compact_sched_waking_skipped',"
                              " 'ftrace_packet_before_tracing_start')"),
    "running": ("tid, sum(dur), count(*)", "sched JOIN thread USING (utid) WHERE dur >= 0 AND tid != 0 GROUP BY tid"),
    "waiting": ("tid, sum(dur), count(*)", "thread_state JOIN thread USING (utid) WHERE state IN ('R', 'R+') AND dur >= 0 GROUP BY tid"),
    "wakeups": ("dur, ts, tid", "thread_state JOIN thread USING (utid) WHERE state = 'R' AND waker_utid IS NOT NULL AND dur >= 0"),
    "lost": ("ifnull(sum(extract_arg(arg_set_id, 'debug.count')), 0)", "slice WHERE name = 'lost'"),
    "nested_interrupts": ("count(*)", "slice WHERE depth > 2"),
    "gaps": ("idx", "stats WHERE name = 'ftrace_cpu_has_data_loss' AND value"),
}


def ask_trace_processor():
    """The shell prints only one result, so each row comes as its query's name and a JSON array."""
    answers = {name: [] for name in QUERIES}
    union = " UNION ALL ".join(f"SELECT '{name}', hex(json_array({columns})) FROM {rest}" for name, (columns, rest) in QUERIES.items())
    run = subprocess.run([tracers.PERFETTO_DIR / "trace_processor_shell", "-Q", union, "t"], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    for name, *row in filter(None, csv.reader(run.stdout.splitlines())):
        if name in answers:
            answers[name].append(tuple(json.loads(bytes.fromhex(row[0]))))
    return answers


def by_thread_id(threads, time_key, count_key):
    times, counts = Counter(), Counter()
    for thread in threads:
        times[thread["pid"]] += thread[time_key]
        counts[thread["pid"]] += thread[count_key]
    return sorted((pid, time, counts[pid]) for pid, time in times.items() if time)


def is_whole(summary):
    return not summary["lost"]["gaps"] and not any(cpu["unknown_ns"] for cpu in summary["cpus"] if cpu["busy_ns"] is not None)


class Agreement(ReadingCase):
    def assert_events_agree(self, summary, sql):
        records = self.records()
        times = [record["ts"] for record in records if record["ts"] is not None]
        self.assertEqual(times, sorted(times))
        ours = Counter((each["ts"], each["cpu"], each["name"], each["pid"]) for each in records if each["type"] == "event")
        self.assertEqual(Counter(name for _, _, name, _ in ours.elements()), {each["name"]: each["count"] for each in summary["events"]})
        self.assertEqual(Counter(cpu for _, cpu, _, _ in ours.elements()), {each["cpu"]: each["events"] for each in summary["cpus"]})

        # Perfetto makes slices of these, and has no row for them.
        ours = Counter(row for row in ours.elements() if row[2] != "kprobe_event")
        # Perfetto drops the events whose thread it cannot infer, and infers wrongly after a filter or a loss.
        ours, theirs = (Counter(row if is_whole(summary) else row[:3] for row in rows) for rows in (ours.elements(), sql["events"]))
        self.assertEqual({row[:2] for row in theirs - ours} - set(sql["stand_ins"]), set())
        self.assertEqual(sum((ours - theirs).values()), sql["skipped"][0][0])
        bounds = [*sql["bounds"][0], *(row[0] for row in ours - theirs)]
        self.assertEqual(summary["start_ns"], min(bounds))
        # Perfetto's end can be that of a process, 1 ns after its last event. Ours can be that of a last description.
        self.assertIn(summary["end_ns"] - max(bounds), range(-1, 10**9))

    def assert_states_agree(self, summary, sql):
        """Where switches are missing, Perfetto guesses and we do not. It also misses the waits of
        threads that were woken before they had left the CPU."""
        wakeups = summary["wakeups"]
        ours = {(each["latency_ns"], each["ts"], each["pid"]) for each in wakeups["worst"]}
        switches = {(each["ts"], each["fields"].get("prev_pid")) for each in self.records("-e", "sched_switch")} if ours else set()
        early = {row for row in ours - set(sql["wakeups"]) if row[1:] in switches}
        self.assertEqual(wakeups["count"], len(wakeups["worst"]))
        for bucket in wakeups["histogram"]:
            self.assertEqual(bucket["count"], sum(bucket["from_ns"] <= each["latency_ns"] < bucket["below_ns"] for each in wakeups["worst"]))
        if not is_whole(summary):
            self.assertGreaterEqual(len(ours & set(sql["wakeups"])), 0.8 * len(ours))
            return
        self.assertEqual(ours - early, set(sql["wakeups"]))
        self.assertEqual(by_thread_id(summary["top_cpu"], "cpu_ns", "runs"), sorted(row for row in sql["running"] if row[1]))
        unseen = [{"pid": pid, "wait_ns": -length, "waits": -1} for length, _, pid in early]
        self.assertEqual(by_thread_id(summary["top_wait"] + unseen, "wait_ns", "waits"), sorted(row for row in sql["waiting"] if row[1]))

    def assert_agreement(self):
        summary, sql = self.summary("--top", "1000000"), ask_trace_processor()
        self.assertGreater(summary["event_count"], 0)
        self.assert_events_agree(summary, sql)
        self.assert_states_agree(summary, sql)
        self.assertEqual(sum(each["count"] or 0 for each in summary["lost"]["losses"] if each["ts"]), sql["lost"][0][0])
        self.assertEqual({gap["cpu"] for gap in summary["lost"]["gaps"]}, {row[0] for row in sql["gaps"]})

    def probesd(self, *arguments):
        subprocess.run([BINDIR / "probesd", "-o", "t", *arguments], check=True, capture_output=True, timeout=TIMEOUT_S)

    def test_fixtures(self):
        for archive in sorted(SOURCE_DIR.glob("tests/fixtures/*.tar.xz")):
            with self.subTest(archive.name):
                with tarfile.open(archive) as files:
                    files.extractall(archive.name)
                snapshot = next(Path(archive.name).glob("**/per_cpu")).parent
                self.probesd("--replay", snapshot)
                self.assert_agreement()

    def test_saved_traces(self):
        for path in [*SOURCE_DIR.glob("tests/released/*/*.pftrace"), *glob.glob(os.environ.get("PROBESD_TRACES", ""))]:
            with self.subTest(str(path)):
                self.write(Path(path).read_bytes())
                self.assert_agreement()

    @unittest.skipUnless(CAN_RECORD, "needs tracefs")
    def test_recordings(self):
        for arguments in ([], ["-z", "deflate", "--ring", "1M"], ["-F", "-e", "sched_switch,sched_waking"]):
            with self.subTest(arguments):
                self.probesd(*arguments, "--", *WORKLOAD)
                self.assert_agreement()

    @unittest.skipUnless(CAN_RECORD, "needs tracefs")
    def test_the_why_preset_ends_the_slices_that_it_begins(self):
        self.probesd("--preset", "why", "--", *WORKLOAD)
        self.assertEqual(ask_trace_processor()["nested_interrupts"], [(0,)])

    @unittest.skipUnless(CAN_RECORD, "needs tracefs")
    def test_perfettos_own_recordings(self):
        services = tracers.PerfettoServices()
        self.addCleanup(services.instance.rmdir)
        for process in services.processes:
            self.addCleanup(process.wait)
            self.addCleanup(process.send_signal, signal.SIGTERM)
        for settings in ("", "compression_type: COMPRESSION_TYPE_DEFLATE"):
            with self.subTest(settings):
                command = services.client(services.ftrace_source(SCHED_EVENTS, 8192), f"duration_ms: 700 {settings}")
                with subprocess.Popen(command, **services.options) as recording:
                    while recording.poll() is None:
                        subprocess.run(WORKLOAD, check=True)
                tracers.OUTPUT.replace("t")
                self.assert_agreement()


if __name__ == "__main__":
    if not tracers.PERFETTO_DIR:
        print("SKIP: the comparison with trace_processor needs PERFETTO_DIR")
        sys.exit(77)
    if not CAN_RECORD:
        print("SKIP: the comparison on live recordings needs root and a mounted tracefs")
    unittest.main()

#!/usr/bin/python3 -B
"""probesd --traced with Perfetto's real traced, traced_relay, perfetto and trace_processor."""

import csv
import json
import mmap
import sys
import tarfile
import time
import unittest

from producer_case import *

PERFETTO_DIR = Path(os.environ.get("PERFETTO_DIR", "")).resolve()
LOAD = Path(os.environ["PROBESD_BUILD_DIR"], "tests/slow/bench/load")
TRACEFS = Path("/sys/kernel/tracing")
MARKS = 200000

# Nothing in it is of probesd's.
SYSTEM = """
buffers { size_kb: 131072 }
buffers { size_kb: 4096 }
incremental_state_config { clear_period_ms: 300 }
flush_period_ms: 200
data_sources {
  producer_name_filter: "perfetto.traced_probes"
  config {
    name: "linux.ftrace"
    ftrace_config {
      ftrace_events: "sched/sched_switch"
      ftrace_events: "sched/sched_waking"
      ftrace_events: "sched/sched_process_free"
      ftrace_events: "task/task_newtask"
      ftrace_events: "task/task_rename"
      ftrace_events: "ftrace/print"
      compact_sched { enabled: true }
      symbolize_ksyms: true
    }
  }
}
data_sources { config { name: "linux.process_stats" target_buffer: 1 process_stats_config { scan_all_processes_on_start: true proc_stats_poll_ms: 250 } } }
data_sources { config { name: "linux.sys_stats" sys_stats_config { meminfo_period_ms: 100 meminfo_counters: MEMINFO_MEM_FREE stat_period_ms: 100 stat_counters: STAT_CPU_TIMES } } }
data_sources { config { name: "linux.system_info" } }
"""
HELLO = r'buffers { size_kb: 4096 } data_sources { config { name: "example.hello" legacy_config: "{\"sample_period_ms\": 20}" } }'
SCHEDULING = 'data_sources { config { name: "linux.ftrace" ftrace_config { ftrace_events: "sched/sched_switch" } } }'


def ask(query, trace="t"):
    run = subprocess.run([PERFETTO_DIR / "trace_processor_shell", "-Q", query, trace], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return [tuple(int(cell) if cell.isdigit() else cell for cell in row) for row in filter(None, csv.reader(run.stdout.splitlines()))][1:]


def instances():
    return sorted(os.listdir(TRACEFS / "instances"))


class WithPerfetto(ProducerCase):
    def setUp(self):
        super().setUp()
        os.environ.update(PERFETTO_PRODUCER_SOCK_NAME=os.path.abspath("producers"), PERFETTO_CONSUMER_SOCK_NAME=os.path.abspath("consumers"))
        found = instances()
        self.addCleanup(lambda: self.assertEqual(instances(), found))

    def query(self):
        return subprocess.run([PERFETTO_DIR / "perfetto", "--query"], capture_output=True, text=True).stdout

    def wait_for_producers(self, count=1):
        wait_until(lambda: self.query().count("test.alarm") == count)

    def start_traced(self):
        return self.spawn(PERFETTO_DIR / "traced", stderr=subprocess.DEVNULL)

    def start_both(self):
        traced = self.start_traced()
        self.start_producer()
        self.wait_for_producers()
        return traced

    def start_session(self, config):
        Path("config").write_text(config)
        started, notification = os.pipe()
        session = self.spawn(PERFETTO_DIR / "perfetto", "--txt", "-c", "config", "-o", "t", "--notify-fd", notification,
                             pass_fds=[notification])
        os.close(notification)
        with open(started, "rb") as pipe:
            self.assertEqual(pipe.read(1), b"\0")
        return session

    def record(self, config):
        self.assertEqual(self.start_session("duration_ms: 500 " + config).wait(TIMEOUT_S), 0)

    def assert_no_errors(self, trace="t"):
        self.assertEqual(ask("SELECT name, value FROM stats WHERE severity IN ('error', 'data_loss') AND value", trace), [])

    def test_a_configuration_for_traced_probes(self):
        self.start_both()
        session = self.start_session(SYSTEM)
        subprocess.run([LOAD, "marks", str(MARKS), TRACEFS / "trace_marker"], check=True, stdout=subprocess.DEVNULL)
        self.assertEqual(self.end(session), 0)
        self.assert_no_errors()
        marks = MARKS * len(os.sched_getaffinity(0))
        self.assertEqual(ask("SELECT count(*), count(DISTINCT name) FROM slice WHERE name GLOB 'seq *'"), [(marks, marks)])
        self.assertEqual(ask("SELECT count(*) > 1 FROM sched JOIN thread USING (utid) JOIN process USING (upid) WHERE process.name GLOB '*load'"), [(1,)])
        self.assertLessEqual({("MemFree",), ("mem.rss",), ("cpu.times.user_ns",)}, set(ask("SELECT name FROM counter_track")))
        self.assertEqual(ask("SELECT str_value FROM metadata WHERE name = 'system_release'"), [(os.uname().release,)])
        self.assertNotIn("session", self.log())

    def test_a_third_partys_plugin(self):
        self.start_both()
        self.assertRegex(self.query(), r"example\.hello +perfetto\.traced_probes")
        self.assertIn("probesd", self.query())
        self.record(HELLO)
        self.assert_no_errors()
        ticks = ask("SELECT cast(value AS int) FROM counter JOIN counter_track ON track_id = counter_track.id WHERE name = 'hello.ticks' ORDER BY ts")
        self.assertGreater(len(ticks), 7)
        self.assertEqual(ticks, [(tick,) for tick in range(1, len(ticks) + 1)])

    def test_a_misspelt_event(self):
        self.start_both()
        self.record(HELLO + SCHEDULING.replace("switch", "swich"))
        (note,), = ask("SELECT DISTINCT slice.name FROM slice JOIN track ON track_id = track.id WHERE track.name = 'probesd errors'")
        self.assertRegex(note, "sched_swich.*sched_switch")
        self.assertIn("sched_swich", self.log())

    def test_a_ring_that_wraps(self):
        self.start_both()
        session = self.start_session('buffers { size_kb: 2048 } data_sources { config { name: "linux.ftrace" ftrace_config {'
                                     'ftrace_events: "exceptions/page_fault_user" ftrace_events: "timer/hrtimer_expire_entry" } } }'
                                     'data_sources { config { name: "linux.process_stats" process_stats_config { scan_all_processes_on_start: true } } }'
                                     'data_sources { config { name: "example.hello" legacy_config: "typo: 1" } }')
        subprocess.run([LOAD, "faults", "3000"], check=True, stdout=subprocess.DEVNULL)
        self.assertEqual(self.end(session), 0)
        self.assertEqual(ask("SELECT value > 0 FROM stats WHERE name = 'traced_buf_chunks_overwritten'"), [(1,)])
        self.assertEqual(ask("SELECT name FROM stats WHERE severity = 'error' AND value"), [])
        self.assertEqual(ask("SELECT count(*) > 10000 FROM ftrace_event WHERE name = 'page_fault_user'"), [(1,)])
        self.assertEqual(ask("SELECT count(*) > 0 FROM slice WHERE name GLOB '*typo*'"), [(1,)])
        self.assertEqual(ask("SELECT count(name) FROM process WHERE pid = 1"), [(1,)])

    def test_a_ring_that_wraps_knows_threads_that_were_seen_early(self):
        self.start_both()
        session = self.start_session('buffers { size_kb: 1024 } data_sources { config { name: "linux.ftrace" ftrace_config {'
                                     'ftrace_events: "exceptions/page_fault_user" } } }'
                                     'data_sources { config { name: "linux.process_stats" } }')
        with mmap.mmap(-1, 4096) as page:
            page[0] = 1
        time.sleep(1)
        for _ in range(2):
            subprocess.run([LOAD, "faults", "1500"], check=True, stdout=subprocess.DEVNULL)
            time.sleep(1)
        self.assertEqual(self.end(session), 0)
        self.assertEqual(ask("SELECT value > 0 FROM stats WHERE name = 'traced_buf_chunks_overwritten'"), [(1,)])
        self.assertEqual(ask("SELECT name FROM stats WHERE severity = 'error' AND value"), [])
        self.assertEqual(ask(f"SELECT count(name) FROM process WHERE pid = {os.getpid()}"), [(1,)])

    def test_a_plugins_trigger_stops_the_session(self):
        self.start_both()
        session = self.start_session('buffers { size_kb: 1024 } data_sources { config { name: "test.alarm" } } trigger_config {'
                                     'trigger_mode: STOP_TRACING trigger_timeout_ms: 600000 triggers { name: "alarm" stop_delay_ms: 100 } }')
        self.assertEqual(session.wait(TIMEOUT_S), 0)
        self.assertEqual(ask("SELECT name FROM slice"), [("alarm",)])

    def test_traced_is_killed_and_comes_back(self):
        traced = self.start_both()
        found = instances()
        self.start_session(HELLO + SCHEDULING)
        self.assertNotEqual(instances(), found)
        traced.kill()
        self.wait_for_log("lost traced")
        self.assertEqual(instances(), found)
        self.start_traced()
        self.wait_for_producers()
        self.record(HELLO + SCHEDULING)
        self.assert_no_errors()
        self.assertEqual(ask("SELECT count(*) > 0 FROM sched"), [(1,)])

    def test_joins_a_session_that_has_begun(self):
        self.start_traced()
        wait_until(self.query)
        session = self.start_session(SYSTEM)
        self.start_producer()
        found = instances()
        wait_until(lambda: instances() != found)
        time.sleep(1)
        self.assertEqual(self.end(session), 0)
        self.assert_no_errors()
        self.assertEqual(ask("SELECT count(*) > 0 FROM sched JOIN thread USING (utid) WHERE name GLOB 'python*' OR name GLOB 'test_perf*'"), [(1,)])

    def make_hosts(self):
        """Two network namespaces, joined by a cable. Returns how to run a program in each."""
        names = [f"probesd-test-{os.getpid()}-{number}" for number in (1, 2)]
        for name in names:
            subprocess.run(["ip", "netns", "add", name], check=True)
            self.addCleanup(subprocess.run, ["ip", "netns", "delete", name], check=True)
        subprocess.run(["ip", "link", "add", "cable", "netns", names[0], "type", "veth", "peer", "cable", "netns", names[1]], check=True)
        for number, name in enumerate(names, 1):
            subprocess.run(["ip", "-n", name, "-batch", "-"], input=f"address add 192.0.2.{number}/24 dev cable\nlink set cable up\n", text=True, check=True)
        return [["nsenter", f"--net=/run/netns/{name}"] for name in names]

    def test_two_machines_through_a_relay(self):
        central, remote = self.make_hosts()
        self.spawn(*central, PERFETTO_DIR / "traced", "--enable-relay-endpoint-on=192.0.2.1:20001", stderr=subprocess.DEVNULL,
                   env={**os.environ, "PERFETTO_PRODUCER_SOCK_NAME": os.path.abspath("producers") + ",192.0.2.1:20001"})
        wait_until(self.query)
        relayed = {**os.environ, "PERFETTO_PRODUCER_SOCK_NAME": os.path.abspath("relay"), "PERFETTO_RELAY_SOCK_NAME": "192.0.2.1:20001",
                   "PERFETTO_MACHINE_NAME": "far"}
        self.spawn(*remote, PERFETTO_DIR / "traced_relay", env=relayed, stderr=subprocess.DEVNULL)
        self.start_producer(prefix=central)
        self.start_producer(prefix=remote, env=relayed)
        self.wait_for_producers(2)
        self.record("trace_all_machines: true " + HELLO + SCHEDULING)
        self.assert_no_errors()
        self.assert_two_machines("t")
        self.assertIn(("far",), ask("SELECT name FROM machine"))

    def assert_two_machines(self, trace):
        spans = ask("SELECT min(ts), max(ts) FROM sched JOIN thread USING (utid) GROUP BY machine_id", trace)
        self.assertEqual(len(spans), 2, spans)
        self.assertLess(max(first for first, _ in spans), min(last for _, last in spans))
        ticks = "SELECT min(value) FROM counter JOIN counter_track ON track_id = counter_track.id WHERE name = 'hello.ticks' GROUP BY machine_id"
        self.assertEqual(len(ask(ticks, trace)), 2)

    def test_two_files_merged(self):
        Path("hello.json").write_text('{"data_sources": [{"config": {"name": "example.hello"}}]}')
        names = "near", "far"
        recordings = [self.spawn("unshare", "--uts", "sh", "-ec", f'hostname {name}; exec "$@"', "sh", BINDIR / "probesd", "--plugin-dir", self.plugins,
                                 "-c", "hello.json", "--preset", "sched", "-t", "1s", "-o", name) for name in names]
        self.assertEqual([recording.wait(TIMEOUT_S) for recording in recordings], [0, 0])
        self.assertEqual(ask("SELECT name FROM machine", "far"), [("far",)])
        files = [{"path": name, "machine": {"name": name}} for name in names]
        Path("manifest.json").write_text(json.dumps({"perfetto_manifest": {"version": 1, "files": files}}))
        with tarfile.open("all.tar", "w", format=tarfile.USTAR_FORMAT) as archive:
            for name in "manifest.json", *names:
                archive.add(name)
        self.assert_no_errors("all.tar")
        self.assert_two_machines("all.tar")


if __name__ == "__main__":
    if not os.environ.get("PERFETTO_DIR") or os.geteuid() != 0:
        print("SKIP: the tests with Perfetto's services need PERFETTO_DIR and root")
        sys.exit(77)
    if not (TRACEFS / "instances").exists():
        os.execvp("unshare", ["unshare", "--mount", "sh", "-ec", f'mount -t tracefs nodev {TRACEFS}; exec "$@"', "sh", sys.executable, "-B", *sys.argv])
    unittest.main()

#!/usr/bin/python3 -B
"""Spans, counters and latency triggers, made of system calls that fail on one descriptor."""

from probing import *

SEEK, READ, SYNC = "syscalls/sys_enter_lseek", "syscalls/sys_enter_pread64", "syscalls/sys_enter_ftruncate"
PLAYER = """
import ctypes, sys, time
libc = ctypes.CDLL(None)
for word in sys.argv[1:]:
    number = ctypes.c_long(int(word[1:]))
    {"b": lambda: libc.lseek(999, number, 1), "x": lambda: libc.lseek(999, number, 2), "e": lambda: libc.pread(999, 0, 5, number),
     "v": lambda: libc.ftruncate(999, number), "s": lambda: time.sleep(number.value / 1000)}[word[0]]()
"""
BEGIN, END = {"event": SEEK, "key": "offset"}, {"event": READ, "key": "pos"}


class Spans(RecordingCase):
    def play(self, script, ftrace, *flags, **session):
        """b and x begin the span of a key and e ends it, v gives a value, and s sleeps."""
        ftrace["event_filters"] = [{"event": "syscalls/*", "filter": "fd == 999"}]
        return self.record("--fail-on-loss", "-c", self.config(ftrace, **session), *flags, "--", sys.executable, "-c", PLAYER, *script.split())

    def times_of(self, event):
        return [record["ts"] for record in self.records("-e", event)]

    def slices(self):
        return [(record["ts"] - record["dur"], record["ts"], record["fields"]) for record in self.records() if "dur" in record]

    def test_spans_that_overlap(self):
        span = {"name": "request", "begin": [{**BEGIN, "arguments": ["whence"]}], "end": [{**END, "arguments": ["count"]}]}
        self.play("e1 b1 b2 s150 e1 b3 e2 b3 e3 b4", {"spans": [span]}, "-F")
        begins, ends = self.times_of(SEEK), self.times_of(READ)
        expected = [(begins[0], ends[1], 1), (begins[1], ends[2], 2), (begins[3], ends[3], 3)]
        self.assertEqual([(begin, end, fields["key"]) for begin, end, fields in self.slices()], expected)
        self.assertEqual({(fields["whence"], fields["count"]) for *_, fields in self.slices()}, {(1, 5)})
        self.assert_in_perfetto("SELECT ts, ts + dur, extract_arg(arg_set_id, 'debug.key') FROM slice WHERE name = 'request' ORDER BY ts", expected)

    def test_a_span_of_a_thread_is_on_its_track(self):
        self.play("b1 e2 e1", {"spans": [{"name": "request", "begin": [{**BEGIN, "key": "common_pid, offset"}],
                                          "end": [{**END, "key": "common_pid, pos"}]}]}, "-F")
        (begin,) = self.records("-e", SEEK)
        self.assert_in_perfetto("SELECT tid, ts, ts + dur FROM slice JOIN thread_track t ON t.id = track_id JOIN thread USING (utid)",
                                [(begin["pid"], begin["ts"], self.times_of(READ)[1])])
        self.assertEqual([(start, fields["key"], fields["key2"]) for start, _, fields in self.slices()], [(begin["ts"], begin["pid"], 1)])

    def test_what_a_beginning_that_fails_its_test_does(self):
        spans = [{"name": otherwise, "begin": [{**BEGIN, "field": "whence", "equals": 1, "otherwise": otherwise}], "end": [END]}
                 for otherwise in ("CANCEL", "IGNORE", "RESTART")]
        self.play("b1 x1 e1 x2 e2", {"spans": spans}, "-F")
        begins = self.times_of(SEEK)
        self.assertEqual({record["name"]: record["ts"] - record["dur"] for record in self.records() if "dur" in record},
                         {"IGNORE": begins[0], "RESTART": begins[1]})

    def test_a_value_without_its_field_is_pointed_out(self):
        span = {"name": "seek", "begin": [{**BEGIN, "equals": 1}], "end": [END]}
        self.assertIn('"seek" has mask or equals but no field',
                      self.record("-c", self.config({"spans": [span]}), "--dry-run").stderr)

    def test_a_per_cpu_pointer_is_hashed_as_in_its_event(self):
        span = {"name": "area", "begin": [{"event": "percpu/percpu_alloc_percpu", "key": "ptr", "arguments": ["ptr"]}],
                "end": [{"event": "percpu/percpu_free_percpu", "key": "ptr"}]}
        self.record("-c", self.config({"spans": [span]}), "--", "sh", "-c", "for i in 1 2 3; do /bin/true; done; sleep 0.3")
        hashed = {record["fields"]["ptr"] for record in self.records("-e", "percpu_alloc_percpu")}
        shown = {fields[name] for *_, fields in self.slices() for name in ("key", "ptr")}
        self.assertTrue(shown)
        self.assertLessEqual({int(value, 0) if isinstance(value, str) else value for value in shown}, hashed)

    def test_a_threshold_makes_a_trigger(self):
        span = {"name": "slow", "threshold_us": 400000, "begin": [BEGIN], "end": [END]}
        self.play("b1 s450 b2 e2 e1 s300", {"spans": [span]}, "-F",
                  trigger_config={"trigger_mode": "STOP_TRACING", "trigger_timeout_ms": 60000, "triggers": [{"name": "slow"}]})
        (wait,) = self.records("-e", "track/Slow waits")
        self.assertEqual((wait["fields"]["key"], wait["fields"]["wait_ns"]), (1, self.times_of(READ)[1] - self.times_of(SEEK)[0]))

    def test_a_field_becomes_a_counter(self):
        self.play("v3 v1 v2", {"counters": [{"name": "length", "event": SYNC, "field": "length", "key": "fd"}]}, "-F")
        expected = list(zip(self.times_of(SYNC), (3, 1, 2)))
        self.assertEqual([(record["ts"], record["value"]) for record in self.records("-e", "track/length 999")], expected)
        self.assert_in_perfetto("SELECT ts, cast(value AS INT) FROM counter ORDER BY ts", expected)

    def test_mistakes_are_named(self):
        for begin, reason in (({**BEGIN, "key": "ofset"}, 'no field "ofset"'), ({**BEGIN, "key": "fd,offset"}, "same number of fields"),
                              ({**BEGIN, "event": "syscalls/*"}, "must be one tracepoint"),
                              ({"event": "sched/sched_switch", "key": "next_comm"}, "is not a number")):
            config = self.config({"spans": [{"name": "a", "begin": [begin], "end": [END]}]})
            self.assertIn(reason, self.record("--dry-run", "-c", config, status=2).stderr)


if __name__ == "__main__":
    main("events/" + SEEK)

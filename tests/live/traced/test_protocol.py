#!/usr/bin/python3 -B
"""probesd --traced against a service of our own: framing, shared memory and the lifecycle."""

import json
import os
import struct
import subprocess
import tarfile
import unittest

from fake_service import Service, framed, listen, parse
from producer_case import *

STOP_TIMEOUT_MS, FTRACE_CONFIG, SYS_STATS_CONFIG = 7, 100, 104
FLOOD = 30000


def legacy(**options):
    return field(1000, json.dumps(options))


def scripted(**options):
    return "test.scripted", legacy(finish_after_flushes=-1, **options)


def unpack_fixture():
    with tarfile.open(SOURCE_DIR / "tests/fixtures/linux-6.12.tar.xz") as archive:
        archive.extractall()
    return os.path.abspath("linux-6.12")


class Protocol(ProducerCase):
    def accept(self, **options):
        service = Service(self.listener, **options)
        self.addCleanup(service.close)
        return service

    def connect(self, *arguments, page_kb=4, pages=8, **options):
        self.listener = listen("socket")
        self.addCleanup(self.listener.close)
        self.producer = self.start_producer("socket", *arguments)
        service = self.accept(**options).greet()
        service.share_memory(page_kb, pages) if pages else service.share_no_memory()
        return service

    def recorded(self, service, buffer=1):
        self.write(*service.packets[buffer])
        return self.records()

    def on_track(self, service, track, key="name", buffer=1):
        return [record[key] for record in self.recorded(service, buffer) if record.get("track") == track]

    def test_registers_every_plugin(self):
        service = self.connect(byte_by_byte=True)
        service.flush(1)
        listed = subprocess.check_output([BINDIR / "probesd", "--plugin-dir", self.plugins, "--list-plugins"], text=True)
        sources = [parse(call[1][0]) for call in service.calls["RegisterDataSource"]]
        self.assertEqual(len(sources), listed.count("\n    from "))
        self.assertLessEqual({b"example.hello", b"linux.ftrace"}, {source[1][0] for source in sources})
        self.assertEqual({(*source[2], *source[3], *source[4]) for source in sources}, {(1, 1, 1)})

    def assert_carries_everything(self, service):
        """Many small packets, and packets that span many slots."""
        snapshot = unpack_fixture()
        service.set_up(1, "test.flood", legacy(count=FLOOD))
        service.set_up(2, "linux.ftrace", legacy(ftrace_config={"replay": snapshot, "raw_pointers": True}), session=2, buffer=2)
        service.start(1, 2)
        service.serve_until(lambda: len(service.packets[1]) > FLOOD)
        service.stop(1, 2)
        self.assertEqual(self.on_track(service, "flood", "value"), list(range(FLOOD)))
        served = self.recorded(service, 2)
        subprocess.run([BINDIR / "probesd", "--replay", snapshot, "--raw-pointers", "-o", "t"], check=True)
        self.assertGreater(len(served), 1000)
        self.assertEqual(served, self.records())

    def test_through_small_pages(self):
        self.assert_carries_everything(self.connect(page_kb=4, pages=3))

    def test_through_large_pages(self):
        self.assert_carries_everything(self.connect(page_kb=32, pages=64))

    def test_without_shared_memory(self):
        self.assert_carries_everything(self.connect("--trust-traced", pages=0))

    def test_over_tcp_from_the_environment(self):
        self.listener = listen(("127.0.0.1", 0))
        self.addCleanup(self.listener.close)
        self.start_producer("--trust-traced", env={**os.environ, "PERFETTO_PRODUCER_SOCK_NAME": "%s:%d" % self.listener.getsockname()})
        service = self.accept().greet()
        service.share_no_memory()
        self.assert_carries_everything(service)

    def test_a_little_data_takes_a_little_of_the_services_buffer(self):
        service = self.connect(page_kb=32)
        service.set_up(1, "example.hello")
        service.start(1)
        service.stop(1)
        self.assertEqual(self.on_track(service, "hello.ticks", "value")[0], 1)
        self.assertEqual(set(service.slot_sizes), {2340})

    def test_sources_of_a_session_share_topics_and_keep_their_buffers(self):
        service = self.connect()
        service.set_up(1, *scripted(track="speaker", flush="LATER", publishes="word"))
        service.set_up(2, *scripted(track="listener", subscribes=True), buffer=5)
        service.set_up(3, *scripted(track="stranger", subscribes=True), session=2, buffer=6)
        service.start(1, 2, 3)
        service.flush(9, 1, 2, 3)
        self.assertEqual(self.on_track(service, "speaker"), ["start", "flush", "answer"])
        self.assertEqual(self.on_track(service, "listener", buffer=5), ["start", "word", "flush"])
        self.assertEqual(self.on_track(service, "stranger", buffer=6), ["start", "flush"])
        service.stop(1, 2)
        self.assertEqual(self.on_track(service, "listener", buffer=5)[-1], "stop")
        service.flush(10, 3)
        self.assertEqual(self.on_track(service, "stranger", buffer=6), ["start", "flush", "flush"])

    def test_a_flush_is_not_acknowledged_before_an_earlier_one_is_over_nor_if_it_failed(self):
        service = self.connect()
        service.set_up(1, *scripted(flush="NEVER"))
        service.set_up(2, *scripted(), session=2)
        service.start(1, 2)
        service.ask_flush(1, 1)
        service.flush(2, 2)
        self.assertIn("test.scripted: missed its flush deadline", self.log())
        self.assertEqual(service.flushes, [2])

    def test_stops_a_source_that_never_started(self):
        service = self.connect()
        service.set_up(1, *scripted())
        service.stop(1)
        self.assertEqual(service.packets, {})

    def test_passes_on_triggers_and_clearing(self):
        service = self.connect()
        service.set_up(1, "test.alarm")
        service.start(1)
        service.flush(1, 1)
        self.assertEqual([call[1] for call in service.calls["ActivateTriggers"]], [[b"alarm"]])
        service.packets.clear()
        service.clear(1)
        service.flush(2, 1)
        self.assertEqual(self.on_track(service, "alarm", "value"), [2])

    def test_a_sources_failure_is_in_the_trace_and_the_log_and_spares_the_others(self):
        failures = [
            (("linux.sys_stats", field(SYS_STATS_CONFIG, field(2, 9999))), "config.sys_stats_config.meminfo_counters[0]"),
            (("linux.ftrace", field(FTRACE_CONFIG, field(900, 1))), "ftrace_config: field number 900 is unknown"),
            (("linux.ftrace", field(FTRACE_CONFIG, field(1, b"\xff"))), "ftrace_events is not UTF-8"),
            (("linux.ftrace", field(FTRACE_CONFIG, b"\x0a\x7f")), "its configuration is malformed"),
            (("example.hello", legacy(sample_period=5)), 'did you mean "sample_period_ms"'),
            (("example.hello", field(1000, '{"sample_period_ms": 5,}')), "legacy_config:1:"),
            (("example.hello", field(115, field(1, "console"))), "interceptor_config"),
            (("linux.kmsg", ), "only root may use linux.kmsg"),
            (("linux.ftrace", legacy(ftrace_config={"raw_pointers": True})), "raw_pointers"),
            *((scripted(fail_in=step), f"told to fail in {step}") for step in ("check", "setup", "start")),
        ]
        service = self.connect(pages=0)
        for number, (source, message) in enumerate(failures, 1):
            with self.subTest(message):
                service.set_up(2 * number, *source, session=number, buffer=number)
                service.set_up(2 * number + 1, "example.hello", session=number, buffer=number)
                service.start(2 * number, 2 * number + 1)
                service.stop(2 * number, 2 * number + 1)
                note, = self.on_track(service, "probesd errors", buffer=number)
                self.assertIn(message, note)
                self.assertIn(f"session {number}: {note}\n", self.log())
                self.assertTrue(self.on_track(service, "hello.ticks", "value", buffer=number))

    def test_repeats_its_beginning_before_the_trace_is_read(self):
        periodic, stop, clone = 0x11, 0x22, 0x123
        service = self.connect()
        service.set_up(1, "test.alarm")
        service.set_up(2, *scripted(fail_in="setup"))
        service.start(1, 2)
        service.flush(1, 1, 2)
        service.packets.clear()
        service.flush(2, 1, 2, flags=periodic)
        self.write(*service.packets[1])
        self.assertEqual(self.run_probesctl("dump", "--json", "t").out, "")
        for request, flags in enumerate([clone, stop], 3):
            service.packets.clear()
            service.flush(request, 1, 2, flags=flags)
            self.assertEqual(self.on_track(service, "alarm", "value"), [2])
            note, = self.on_track(service, "probesd errors")
            self.assertIn("told to fail in setup", note)

    def test_gives_up_on_a_source_before_the_service_does(self):
        service = self.connect()
        service.set_up(1, *scripted(stop="NEVER"), field(STOP_TIMEOUT_MS, 400))
        service.start(1)
        service.stop(1)
        self.assertEqual(self.on_track(service, "probesd errors"), ["test.scripted: missed its stop deadline of 300 ms"])

    def test_a_source_that_finishes_or_fails_leaves_the_others_recording(self):
        service = self.connect()
        service.set_up(1, "test.scripted")
        service.set_up(2, "test.essential")
        service.start(1, 2)
        self.wait_for_log("test.essential: gave up")
        service.flush(1, 1, 2)
        service.stop(1, 2)
        self.assertEqual(self.on_track(service, "steps"), ["start", "flush", "stop"])
        self.assertEqual(self.on_track(service, "probesd errors"), ["test.essential: gave up"])

    def test_joins_the_lists_of_both_parts_of_a_configuration(self):
        service = self.connect()
        service.set_up(1, "linux.sys_stats", field(SYS_STATS_CONFIG, field(2, 1)), legacy(sys_stats_config={"meminfo_counters": ["NONE"]}))
        service.set_up(2, "linux.sys_stats", field(SYS_STATS_CONFIG, field(2, 1)), legacy(sys_stats_config={"meminfo_counters": "NONE"}), session=2)
        service.start(1, 2)
        self.assertEqual(self.log().count('meminfo_counters[1]: unknown value "NONE"'), 2)

    def assert_stall_is_bounded_and_counted(self, service):
        count = 500000
        service.set_up(1, "test.flood", legacy(count=count, finishes=False, patience_ms=100))
        service.start(1)
        self.wait_for_log("test.flood: done")
        service.stop(1)
        records = self.recorded(service)
        kept = [record["value"] for record in records if record.get("track") == "flood"]
        lost = sum(record["count"] for record in records if record["type"] == "lost")
        self.assertEqual(kept, sorted(set(kept)))
        self.assertGreater(lost, 0)
        self.assertEqual(len(kept) + lost, count)
        self.assertIn(f"lost {lost} events: output buffer", self.log())

    def test_full_shared_memory(self):
        self.assert_stall_is_bounded_and_counted(self.connect())

    def test_a_full_socket(self):
        self.assert_stall_is_bounded_and_counted(self.connect(pages=0))

    def test_ends_its_sessions_and_comes_back_when_the_service_does(self):
        service = self.connect("-v")
        service.set_up(1, "test.flood", legacy(finishes=False))
        service.set_up(2, *scripted())
        service.start(1, 2)
        service.close()
        self.wait_for_log("lost traced, and the sessions that it had")
        self.assertIn("test.scripted: destroyed", self.log())
        service = self.accept().greet()
        service.share_memory(8, 4)
        service.set_up(1, *scripted())
        service.start(1)
        service.stop(1)
        self.assertEqual(self.on_track(service, "steps"), ["start", "stop"])

    def test_hands_over_what_it_has_at_sigterm(self):
        service = self.connect()
        service.set_up(1, *scripted())
        service.start(1)
        self.producer.terminate()
        with self.assertRaises(struct.error):
            service.serve_until(lambda: False)
        self.assertEqual(self.on_track(service, "steps"), ["start", "stop"])
        self.assertEqual(self.on_track(service, "probesd errors"), ["probesd is exiting, and records no more"])

    def test_drops_a_service_that_breaks_the_protocol(self):
        faults = {
            "a malformed frame": lambda service: service.send(framed(b"\x32\x7f")),
            "over the limit": lambda service: service.send(struct.pack("<I", 2**32 - 1)),
            "a malformed command": lambda service: service.reply(service.stream, b"\x0a\x7f"),
            "refused a call: no": lambda service: service.send(framed(field(2, 1), field(7, field(1, "no")))),
            "an impossible size": lambda service: service.share_memory(3, 4),
            "is not sealed": lambda service: service.share_memory(4, 4, seals=0),
            "changed its shared memory": lambda service: [service.share_memory(4, 4) for _ in range(2)],
        }
        service = self.connect(pages=0)
        for message, commit_fault in faults.items():
            commit_fault(service)
            service = self.accept().greet()
            self.assertIn(message, self.log())

    def test_waits_for_the_service_and_says_so_once(self):
        self.start_producer("@probesd-test-%d" % os.getpid())
        self.wait_for_log("cannot reach traced at @probesd-test-")
        self.listener = listen("\0probesd-test-%d" % os.getpid())
        self.addCleanup(self.listener.close)
        self.accept().greet()
        self.wait_for_log("connected to traced")
        self.assertEqual(self.log().count("\n"), 2)

    def test_says_when_the_service_is_silent_and_goes_on_waiting(self):
        self.listener = listen("socket")
        self.addCleanup(self.listener.close)
        self.start_producer("socket")
        self.wait_for_log("traced does not answer")
        self.accept().greet()
        self.wait_for_log("connected to traced")

    def listen_as_stranger(self, path):
        if os.geteuid() != 0:
            print("SKIP: being another user needs root")
            self.skipTest("not root")
        os.chmod(".", 0o1777)
        os.seteuid(65534)
        try:
            self.listener = listen(path)
        finally:
            os.seteuid(0)
        self.addCleanup(self.listener.close)

    def test_a_strangers_service_may_not_use_the_keys_for_root(self):
        self.listen_as_stranger("socket")
        self.start_producer("socket")
        service = self.accept().greet()
        service.share_memory(4, 4)
        service.set_up(1, "linux.kmsg")
        service.start(1)
        self.assertIn("only root may use linux.kmsg", self.log())

    def test_a_stranger_in_the_usual_place_gets_nothing(self):
        self.listen_as_stranger("perfetto-producer")
        # In a mount namespace of its own, its /tmp is this directory, with what it needs of the real one.
        needed = {path.parts[2] for path in (BINDIR, Path(self.plugins)) if path.is_relative_to("/tmp")}
        script = "".join(f"mkdir '{name}'; mount --bind '/tmp/{name}' '{name}'; " for name in needed)
        self.start_producer(prefix=["unshare", "--mount", "sh", "-ec", script + 'mount --rbind . /tmp; mount -t tmpfs none /run; exec "$@"', "sh"],
                            env={**os.environ, "PERFETTO_PRODUCER_SOCK_NAME": ""})
        self.wait_for_log("another user is listening at /tmp/perfetto-producer")
        self.assertEqual(self.accept().input.read(), b"")

    def test_refuses_bad_usage(self):
        for arguments, message in [(["--traced", "x" * 200], "cannot be the name of a socket"), (["--traced", "vsock://2:1"], "through traced_relay"),
                                   (["--traced", "-t", "1s"], "takes no session"), (["--trust-traced"], "goes with --traced")]:
            run = subprocess.run([BINDIR / "probesd", *arguments], capture_output=True, text=True, timeout=TIMEOUT_S)
            self.assertEqual(run.returncode, 2)
            self.assertIn(message, run.stderr)


if __name__ == "__main__":
    unittest.main()

#!/usr/bin/python3 -B
"""Each report finds a planted cause in a recording of its preset."""

import os
import sys

sys.path += [os.environ["PROBESD_SOURCE_DIR"] + folder for folder in ("/tests/live/probes", "/tests/fast/reports")]
from probing import *
from schedules import ScheduleCase, rows

PLANTED = [sys.executable, "-IS", str(SOURCE_DIR / "tests/live/reports/planted.py")]
BLOCK = 4096


class ReportCase(RecordingCase, ScheduleCase):
    def plant(self, flags, *workload, status=0):
        return json.loads(self.record(*flags.split(), "--", *PLANTED, *workload, status=status).stdout)

    def by(self, key, *query):
        return {row[key]: row for row in self.table(*query, "--top", "1000")["rows"]}

    def command(self, *words):
        return subprocess.run(words, check=True, capture_output=True, text=True).stdout.strip()

    def require(self, is_met, what):
        if not is_met:
            print(f"SKIP: {self.id()} needs {what}")
            self.skipTest(what)

    def loop_device(self):
        self.require(os.path.exists("/dev/loop-control"), "loop devices")
        self.command("truncate", "-s", "320M", "image")
        device = self.command("losetup", "--find", "--show", "image")
        self.addCleanup(self.command, "losetup", "--detach", device)
        return device

    def mount(self, kind, source, name, options="rw"):
        self.require(kind in Path("/proc/filesystems").read_text().split(), kind)
        os.mkdir(name)
        self.command("mount", "-t", kind, "-o", options, source, name)
        self.addCleanup(self.command, "umount", os.path.abspath(name))
        return Path(name).resolve()

    def filesystem(self, kind):
        self.require(shutil.which(f"mkfs.{kind}"), f"mkfs.{kind}")
        device = self.loop_device()
        self.command(f"mkfs.{kind}", device)
        return self.mount(kind, device, kind)


class Syscalls(ReportCase):
    def test_counts_errors_and_the_slowest(self):
        self.plant("-F --preset syscalls", "calls")
        calls = self.by("call", "syscalls", "calls")
        self.assertEqual(rows([calls["getppid"]], "count", "errors"), [(37, 0)])
        self.assertEqual(sum(row["count"] for name, row in self.by("error", "syscalls", "errors").items()
                             if name in ("rmdir ENOENT", "unlinkat ENOENT")), 5)
        slowest = self.table("syscalls", "calls")["worst"][0]
        self.assertRegex(slowest["call"], "nanosleep|select")
        self.assertGreaterEqual(slowest["duration_ns"], 200 * MS)


class Files(ReportCase):
    def assert_written(self, *paths):
        self.plant("-F --preset io", "write_and_sync", *paths)
        self.assertCountEqual(rows(self.table("files", "writes")["rows"], "file", "count", "size_bytes"),
                              [(str(path), count, count * BLOCK) for count, path in enumerate(paths, 3)])
        self.assertCountEqual(rows(self.table("files", "syncs")["rows"], "file", "count"), [(str(path), 1) for path in paths])

    def test_brief_files_on_ext4(self):
        top = self.filesystem("ext4")
        self.assert_written(top / "first", top / "second")

    def test_brief_files_on_xfs(self):
        top = self.filesystem("xfs")
        self.assert_written(top / "first", top / "second")

    def test_subvolumes_repeat_inode_numbers(self):
        top = self.filesystem("btrfs")
        paths = [top / name / f"in-{name}" for name in ("a", "b", "c")]
        for path in paths:
            self.command("btrfs", "subvolume", "create", path.parent)
            path.write_bytes(bytes(BLOCK))
        self.assertEqual(len({path.stat().st_ino for path in paths}), 1)
        self.assert_written(*paths[1:])
        self.record("-F", "--preset", "io", "--preset", "pagecache", "--", "cksum", paths[1])
        self.assertNotRegex(self.quiet_output("report", "files", "--top", "1000") + self.quiet_output("dump"), "in-[ac]")

    def test_an_overlay_over_two_filesystems(self):
        top = self.filesystem("ext4")
        lower = self.mount("tmpfs", "none", "lower")
        for number in range(30):
            (lower / f"decoy{number}").touch()
        for name in ("upper", "work"):
            (top / name).mkdir()
        merged = self.mount("overlay", "none", "merged", f"lowerdir={lower},upperdir={top}/upper,workdir={top}/work")
        self.assert_written(merged / "first", merged / "second")

    def test_a_deleted_file_does_not_take_the_name_of_the_next(self):
        top = self.filesystem("ext4")
        self.plant("-F --preset io", "reuse_inode", top / "first", top / "second")
        writes = self.by("file", "files", "writes")
        self.assertEqual((writes["(deleted files)"]["count"], writes[str(top / "second")]["count"]), (3, 3))

    def test_reads_that_miss_the_cache(self):
        path = self.filesystem("ext4") / "data"
        path.write_bytes(bytes(10 * BLOCK))
        self.command("dd", f"of={path}", "oflag=nocache", "conv=notrunc,fdatasync", "count=0")
        self.record("-F", "--preset", "io", "--", "dd", f"if={path}", "of=/dev/null", f"bs={BLOCK}")
        self.assertEqual(rows([self.by("file", "files", "reads")[str(path)]], "comm", "count", "size_bytes"), [("dd", 11, 10 * BLOCK)])

    def test_a_descriptor_that_is_older_than_the_session(self):
        path = self.mount("tmpfs", "none", "memory") / "log"
        with subprocess.Popen([*PLANTED, "keep_writing", path], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
            writer.stdout.readline()
            subprocess.run([BINDIR / "probesd", "--preset", "io", "-o", "t", "--", "sh", "-c", "echo; read line"],
                           stdin=writer.stdout, stdout=writer.stdin, stderr=subprocess.DEVNULL, check=True)
            writer.communicate()
        writes = self.table("files", "writes", "-P", str(writer.pid))["rows"]
        self.assertEqual(rows(writes, "file", "count", "size_bytes"), [(str(path), 7, 700)])


class Disk(ReportCase):
    def test_requests_agree_with_the_kernels_counters(self):
        device = self.loop_device()
        name = os.path.basename(device)
        counters = Path("/sys/block", name, "stat")
        before = counters.read_text().split()
        pid = self.plant("--preset io", "direct_io", device)
        count, sectors = (int(counters.read_text().split()[i]) - int(before[i]) for i in (4, 6))
        self.assertEqual(rows([self.by("request", "disk", "latency")[f"{name} write"]], "count", "size_bytes"), [(count, sectors * 512)])
        self.assertEqual(self.by("request", "disk", "issuers", "-P", str(pid))[f"{name} write"]["total_bytes"], 20 * 16 * BLOCK)


class Interrupts(ReportCase):
    def test_loopback_traffic_and_a_loop_device_leave_their_work(self):
        self.plant("--preset irq", "connections")
        self.assertGreaterEqual(self.by("softirq", "irq", "softirqs")["NET_RX"]["count"], 4)
        self.plant("--preset irq", "direct_io", self.loop_device())
        self.assertTrue(any(name.startswith("loop_") for name in self.by("function", "irq", "work")))


class Network(ReportCase):
    def test_connections_retransmits_and_drops(self):
        known = self.plant("--preset net", "connections")
        mine = ("-P", str(known["pid"]))
        connections = self.by("server", "net", "connections", *mine)
        client, server = (connections[f"{side} 127.0.0.1:{known['port']}"] for side in ("to", "on"))
        self.assertEqual((client["count"], server["count"]), (3, 3))
        self.assertGreaterEqual(client["max_ns"], 300 * MS)
        self.assertGreater(known["retransmits"], 0)
        self.assertEqual(client["retransmits"], known["retransmits"])
        self.assertEqual(self.by("server", "net", "connects", *mine)[f"127.0.0.1:{known['closed_port']}"]["failures"], 1)
        self.assertTrue(any(reason.startswith("SOCKET_FILTER") for reason in self.by("reason", "net", "drops")))
        if "sock_send_length" in self.command(BINDIR / "probesd", "--list-events", "sock/*"):
            self.assertEqual((client["sent_bytes"], server["received_bytes"]), (3000, 3000))


class Memory(ReportCase):
    def test_a_brief_process_agrees_with_its_own_status(self):
        known = self.plant("-F --preset memory", "grow")
        grown = self.by("tgid", "memory", "growth")[known["pid"]]
        self.assertAlmostEqual(grown["total_bytes"], known["peak"], delta=2 << 20)
        self.assertAlmostEqual(self.by("tgid", "memory", "faults")[known["pid"]]["minor"], known["faults"], delta=500)
        self.assertEqual(len(self.table("memory", "faults")["rows"]), 1)
        self.assertTrue(any("vm_area" in caller for caller in self.by("caller", "memory", "allocations")))


class Processes(ReportCase):
    def test_every_process_has_its_path_status_and_end(self):
        program = os.path.abspath(shutil.copy(shutil.which("false"), "a_program_with_a_long_name"))
        script = f"for i in {'1 ' * 20}; do {program}; done; /bin/sh -c 'kill -9 $$'; exit 3"
        for flags in (["-F"], []):
            self.record(*flags, "--", "/bin/sh", "-c", script, status=3)
            tree = self.table("processes", "tree")["rows"]
            (parent,) = {row["ppid"] for row in tree if row["path"] == program}
            self.assertEqual(rows([row for row in tree if parent in (row["pid"], row["ppid"])], "path", "exit_code", "signal"),
                             [("/bin/sh", 3, None), *[(program, 1, None)] * 20, ("/bin/sh", None, 9)])
            if flags:
                self.assert_in_perfetto(f"SELECT COUNT(*), COUNT(end_ts) FROM process WHERE name = '{program}'", [(20, 20)])

    def test_threads_count_towards_their_process(self):
        cpu_time = self.plant("-F", "burn_in_threads", status=7)
        (process,) = self.table("processes", "tree")["rows"]
        self.assertEqual(process["exit_code"], 7)
        self.assertGreater(process["cpu_ns"] + process["unknown_ns"], 0.9 * cpu_time)
        self.assertLess(process["cpu_ns"], 2 * cpu_time)
        self.assert_in_perfetto(f"SELECT COUNT(*), COUNT(thread.end_ts) FROM thread JOIN process USING (upid) WHERE pid = {process['pid']}",
                                [(4, 4)])

    def test_arguments_only_on_request(self):
        command = ("-F", "--", "/bin/sh", "-c", "/bin/sleep 0.0401; true")
        self.record(*command)
        self.assertNotIn(b"0.0401", Path("t").read_bytes())
        self.record("--arguments", *command)
        self.assertIn("/bin/sleep 0.0401", self.by("command", "processes", "tree"))

    def test_brief_processes_are_in_the_cgroup_that_they_moved_to(self):
        top = Path("/sys/fs/cgroup/cpu" if os.path.exists("/sys/fs/cgroup/cpu") else "/sys/fs/cgroup")
        self.require(os.access(top / "cgroup.procs", os.W_OK), "cgroups")
        group = top / f"probesd-test-{os.getpid()}"
        group.mkdir()
        self.addCleanup(group.rmdir)
        self.record("-F", "--preset", "sched", "-s", "getppid", "--", "sh", "-c", f'echo $$ > {group}/cgroup.procs; sh -c true; true')
        self.assertEqual(rows(self.table("syscalls", "calls", "--by", "cgroup")["rows"], "cgroup"), [(f"/{group.name}",)])


if __name__ == "__main__":
    # The mounts go with the namespace, however the tests end.
    if os.geteuid() == 0 and not os.environ.get("HAS_OWN_MOUNTS"):
        os.execvpe("unshare", ["unshare", "--mount", sys.executable, "-B", *sys.argv], {**os.environ, "HAS_OWN_MOUNTS": "1"})
    main("events/block")

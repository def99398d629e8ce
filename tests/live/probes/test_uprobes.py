#!/usr/bin/python3 -B
"""Probed programs run unchanged, and their calls get the right durations and results."""

import platform
import re
import unittest.mock

from probing import *

RESULT = " result=$retval:s32"
NAP = 20 * MS


class ProbeCase(RecordingCase):
    def probe(self, *functions, run=(), program=None):
        """Runs the program with and without probes, which must make no difference."""
        program = program or self.program
        plain = subprocess.run([program, *run], capture_output=True, text=True, check=True)
        flags = [word for function in functions for word in ("-u", f"{program}:{function}")]
        probed = self.record("--fail-on-loss", "-F", *flags, "--", program, *run)
        self.assertEqual(probed.stdout, plain.stdout)
        self.events = [record for record in self.records() if record["type"] == "event"]
        return probed.stderr

    def edges(self, function, edge):
        return [event for event in self.events if event.get("probe") == edge and event["fields"]["name"] == function]

    def durations(self, function):
        return [event["fields"]["duration_ns"] for event in self.edges(function, "return")]

    def values(self, name, field="result"):
        return [event["fields"][field] for event in self.events if event["name"] == name]

    def assert_calls(self, function, entries, returns):
        self.assertEqual((len(self.edges(function, "entry")), len(self.durations(function))), (entries, returns))


class InC(ProbeCase):
    @classmethod
    def setUpClass(cls):
        cls.program = cls.build("cc", "-O2", "-D_GNU_SOURCE", "-pthread", "calls.c")

    def test_recursion_has_no_limit(self):
        self.assertEqual(self.probe("deep n=$arg1:s32" + RESULT, run=["deep"]), "")
        self.assertEqual(self.values("deep", "n"), list(range(199, -1, -1)))
        self.assertEqual(self.values("deep_return"), list(range(200)))
        self.assertEqual(self.durations("deep"), sorted(set(self.durations("deep"))))
        self.assert_in_perfetto("SELECT depth, extract_arg(slice.arg_set_id, 'debug.n'), extract_arg(slice.arg_set_id, 'debug.result'), tid"
                                " FROM slice JOIN thread_track t ON t.id = track_id JOIN thread USING (utid) ORDER BY ts",
                                [(depth, 199 - depth, 199 - depth, self.events[-1]["pid"]) for depth in range(200)])

    def test_each_way_out(self):
        names = "with_table", "with_cold_part", "identity", "tail_caller", "last_step", "pointer_tail_caller", "library_tail_caller"
        self.assertEqual(self.probe("nothing", *(name + RESULT for name in names)), "")
        self.assert_calls("nothing", 1, 1)
        self.assertEqual(self.values("with_table_return"), list(range(10, 17)))
        self.assertEqual(self.values("with_cold_part_return"), [0, 1, 2, -3, 4])
        self.assertEqual(self.values("identity_return"), [42])
        self.assertEqual(self.values("last_step_return"), [4, 100])
        self.assertEqual(self.values("tail_caller_return"), [4])
        self.assertGreater(self.durations("tail_caller")[0], NAP)
        for name in "pointer_tail_caller", "library_tail_caller":
            self.assert_calls(name, 1, 1)
            self.assertEqual(self.values(name + "_return"), [])

    def test_a_call_that_longjmp_leaves_gets_no_duration(self):
        self.assertIn("2 calls of jumper were not seen to return", self.probe("jumper" + RESULT, run=["longjmp"]))
        self.assert_calls("jumper", 5, 3)
        self.assertEqual(self.values("jumper_return"), [0, 2, 4])
        self.assert_in_perfetto("SELECT dur > 0, depth FROM slice ORDER BY ts", [(1, 0), (0, 0), (1, 0), (0, 0), (1, 0)])

    def test_threads_that_change_cpu_within_a_call(self):
        self.probe("migrant" + RESULT, run=["threads"])
        entered = {(event["pid"], event["ts"]) for event in self.edges("migrant", "entry")}
        self.assertEqual({(event["pid"], event["ts"] - event["fields"]["duration_ns"]) for event in self.edges("migrant", "return")}, entered)
        self.assert_in_perfetto("SELECT count(*), count(DISTINCT utid), count(DISTINCT upid), max(depth) FROM slice"
                                " JOIN thread_track t ON t.id = track_id JOIN thread USING (utid)", [(150, 3, 1, 0)])

    def test_coroutines_return_out_of_order(self):
        self.assertEqual(self.probe("yielder" + RESULT, run=["coroutines"]), "")
        self.assertEqual(self.values("yielder_return"), [0, 1])
        self.assert_in_perfetto("SELECT dur FROM slice ORDER BY ts", [(duration,) for duration in self.durations("yielder")])

    def test_a_filter_picks_calls(self):
        self.record("-F", "-u", f"{self.program}:deep n=$arg1:s32{RESULT}", "-f", "n == 7", "--", self.program, "deep")
        self.assertEqual([event["fields"] for event in self.records("-e", "deep_return") if "result" in event["fields"]], [{"result": 7}])

    def test_a_filter_goes_with_its_own_probe_where_names_repeat(self):
        copy = shutil.copy(self.program, "./copy")
        self.record("-F", "-u", f"{copy}:deep n=$arg1:s32", "-f", "n == 3", "-u", f"{self.program}:deep n=$arg1:s32", "-f", "n == 7",
                    "--", self.program, "deep")
        self.events = self.records()
        self.assertEqual(self.values("deep", "n"), [7])

    def test_a_type_says_how_an_argument_is_shown(self):
        self.probe("identity plain=$arg1 hex=$arg1:x32 $arg1:s8 name=$comm")
        self.assertRegex(self.quiet_output("dump", "-e", "identity"), "identity: plain=42 hex=0x2a arg3=42 name=program\n")

    def test_a_glob_and_a_path_with_a_colon(self):
        os.mkdir("a:b c")
        self.probe("with_*", program=shutil.copy(self.program, "./a:b c/program"))
        self.assert_calls("with_table", 7, 7)
        self.assert_calls("with_cold_part", 5, 5)

    def test_a_library_by_its_name_and_a_function_that_it_picks_at_start(self):
        self.record("-F", "-u", "libc:strcmp" + RESULT, "-u", "libc.so.6:usleep", "--", self.program, "longjmp")
        self.events = self.records()
        self.assertEqual(self.values("strcmp_return")[-2:], [ord("l") - ord("d"), 0])
        self.assertEqual([duration > NAP for duration in self.durations("usleep")], [True] * 5)

    def test_the_recorder_is_spared_its_own_probes(self):
        # Its C library is a copy, so that no other process of this machine is probed.
        library = shutil.copy(re.search(r"/.*/libc\.so.*", Path("/proc/self/maps").read_text())[0], "./libc.so.6")
        self.enterContext(unittest.mock.patch.dict(os.environ, LD_LIBRARY_PATH=os.getcwd()))
        self.record("--fail-on-loss", "-u", f"{library}:malloc", "--", self.program, "threads")
        self.events = self.records("-e", "malloc")
        self.assertEqual({event["comm"] for event in self.events}, {"program"})

    def offset_of(self, function):
        listing = subprocess.run(["objdump", "-dF", f"--disassemble={function}", self.program], capture_output=True, text=True).stdout
        offset = int(re.search(rf"<{function}> \(File Offset: (\w+)\)", listing)[1], 16)
        addresses = [int(address, 16) for address in re.findall(r"^ +(\w+):\t.*\t", listing, re.M)]
        return [offset + address - addresses[0] for address in addresses]

    def test_offsets_in_a_stripped_file(self):
        start, inside, *_ = self.offset_of("deep")
        subprocess.run(["strip", "-o", "stripped", self.program], check=True)
        warning = self.probe(hex(start) + RESULT, hex(inside), run=["deep"], program="./stripped")
        self.assertIn(f"{hex(inside)} is inside a function", warning)
        self.assert_calls(hex(start), 200, 200)
        # On arm64 the function begins with a branch, and only the deepest call falls through it.
        self.assert_calls(hex(inside), 1 if platform.machine() == "aarch64" else 200, 0)

    def test_a_separate_debug_file_names_the_functions(self):
        subprocess.run(["objcopy", "--only-keep-debug", self.program, "stripped.debug"], check=True)
        subprocess.run(["objcopy", "-S", "--add-gnu-debuglink=stripped.debug", self.program, "stripped"], check=True)
        self.probe("identity", program="./stripped")
        self.assert_calls("identity", 1, 1)

    def test_refusals(self):
        starts = self.offset_of("deep")
        within = next(offset for offset in range(starts[0], starts[-1]) if offset not in starts)
        for function, reason in ((hex(within), "no instruction begins"), ("0xffffffff", "no code at"),
                                 ("identiti", 'did you mean "identity"'), ("sink", "no function")):
            self.assertIn(reason, self.record("--dry-run", "-u", f"{self.program}:{function}", status=2).stderr)

    def test_the_kernel_return_probe_on_request(self):
        probe = {"path": self.program, "probe": "pointer_tail_caller", "return_arguments": RESULT, "kernel_return_probe": True}
        self.record("-F", "-c", self.config({"uprobe_events": [probe]}), "--", self.program)
        self.events = self.records()
        self.assert_calls("pointer_tail_caller", 1, 1)
        self.assertEqual(self.values("pointer_tail_caller_return"), [5])


class InCxx(ProbeCase):
    @classmethod
    def setUpClass(cls):
        cls.program = cls.build("c++", "-O2", "throws.cc")

    def test_exceptions_pass_through(self):
        self.probe("shop::Till::add" + RESULT, "shop::guarded" + RESULT, "shop::twice")
        self.assert_calls("shop::Till::add", 11, 6)
        self.assertEqual(self.values("shop__guarded_return"), [100, -1, 102, -1, 106, -1, 112, -1, 120, -1])
        self.assert_calls("shop::twice<int>", 1, 1)
        self.assert_calls("shop::twice<long>", 1, 1)

    def test_a_process_outside_the_filter_is_unharmed(self):
        # The command's child leaves the filter of one thread.
        config = self.config({"tids_to_trace": [os.getpid()], "uprobe_events": [{"path": self.program, "probe": "shop::*"}]})
        self.assertEqual(self.record("-c", config, "--", self.program).stdout, "561\n")


class InGo(ProbeCase):
    @classmethod
    def setUpClass(cls):
        if not shutil.which("go"):
            print("SKIP: probing Go needs its compiler")
            raise unittest.SkipTest("no go")
        cls.program = cls.build("go", "build", "-ldflags=-s", "stacks.go")

    def test_stacks_move_and_goroutines_change_threads(self):
        self.assertEqual(self.probe("main.(*Worker).Run" + RESULT, "main.grow", "main.survive" + RESULT), "")
        self.assertEqual(sorted(self.values("main___Worker__Run_return")), list(range(99, 107)))
        self.assertGreater(min(self.durations("main.(*Worker).Run")), NAP)
        self.assert_calls("main.grow", 800, 800)
        self.assertEqual(self.values("main_survive_return"), [5, -1])
        self.assert_in_perfetto("SELECT dur FROM slice WHERE name = 'main.grow' ORDER BY dur",
                                [(duration,) for duration in sorted(self.durations("main.grow"))])

    def test_the_kernel_return_probe_is_refused(self):
        config = self.config({"uprobe_events": [{"path": self.program, "probe": "main.grow", "kernel_return_probe": True}]})
        self.assertIn("crash Go programs", self.record("--dry-run", "-c", config, status=2).stderr)


@unittest.skipUnless(platform.machine() == "x86_64", "it is x86 code")
class InAssembly(ProbeCase):
    def test_data_is_never_probed(self):
        names = "skips_data", "inline_table", "branches_out", "loops_to_entry", "starts_with_vector"
        warning = self.probe(*(name + RESULT for name in names), program=self.build("cc", "handwritten.S"))
        self.assertRegex(warning, r"^.*inline_table gets only its entry recorded.*data among the code.*\n$")
        self.assert_calls("inline_table", 1, 0)
        self.assert_calls("branches_out", 2, 2)
        self.assert_calls("loops_to_entry", 1, 1)
        self.assertEqual([self.values(name + "_return") for name in names], [[0xc3], [], [4], [7], [9]])


if __name__ == "__main__":
    main("uprobe_events")

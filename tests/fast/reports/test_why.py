#!/usr/bin/python3 -B
"""why, on schedules that can be worked out on paper."""

from schedules import *
from stacks import sequence, stack_sample

WORKER, HOLDER, BYSTANDER = (7, "worker"), (8, "holder"), (9, "bystander")


def timer(milliseconds, running):
    return event(at(milliseconds), running[0], 553, numbered(0, 0, 0))


class Why(ScheduleCase):
    def why(self, *arguments):
        return self.answer("why", *arguments)

    def write_chain(self):
        """The worker waits 40 ms for the holder, which computes 5 and sleeps 35 beside a bystander."""
        self.write(bundle(0, run(0, IDLE, RUNNABLE, WORKER), run(1, WORKER, DISK_SLEEP, IDLE), run(42, IDLE, RUNNABLE, WORKER),
                          run(43, WORKER, SLEEPING, IDLE)),
                   bundle(1, run(0, IDLE, RUNNABLE, HOLDER), run(6, HOLDER, SLEEPING, BYSTANDER), timer(40.9, BYSTANDER),
                          wake_in_interrupt(40.95, HOLDER), run(40.96, BYSTANDER, PREEMPTED, HOLDER), wake(41, HOLDER, WORKER),
                          run(41.5, HOLDER, SLEEPING, BYSTANDER)))

    def test_an_interrupt_belongs_to_its_timer(self):
        self.write_chain()
        text = self.quiet_output("why", "--comm", "worker")
        self.assertEqual(text.splitlines()[0], "worker waited 40.0 ms for holder, which slept 35.0 ms.")
        self.assertNotIn("bystander", text)
        self.assertIn("--preset why", text)

    def test_given_times_add_up_exactly(self):
        self.write_chain()
        answer = self.why("-P", "7", "--from", "1.0005", "--to", "1.0425")
        self.assertEqual(rows([answer], "chosen", "duration_ns", "running_ns", "runnable_ns", "blocked_ns", "unknown_ns"),
                         [("times", 42 * MS, MS, MS, 40 * MS, 0)])

    def test_a_long_history_adds_up_exactly(self):
        rounds = [(run(i, IDLE, RUNNABLE, WORKER), run(i + 0.25, WORKER, SLEEPING, IDLE), wake(i + 0.875, IDLE, WORKER)) for i in range(1000)]
        self.write(bundle(0, *(each for events in rounds for each in events), run(1000, IDLE, RUNNABLE, WORKER)))
        self.assertEqual(rows([self.why("--whole", "-P", "7")], "running_ns", "blocked_ns", "runnable_ns"), [(250 * MS, 625 * MS, 125 * MS)])

    def test_an_idle_wait_is_not_the_stall(self):
        self.write(bundle(0, run(0, WORKER, SLEEPING, IDLE), timer(500, IDLE), wake_in_interrupt(500.01, WORKER),
                          run(500.02, IDLE, RUNNABLE, WORKER), run(501, WORKER, PREEMPTED, HOLDER), run(511, HOLDER, SLEEPING, WORKER),
                          run(512, WORKER, SLEEPING, IDLE)))
        answer = self.why("--comm", "worker")
        self.assertEqual(answer["cause"], "worker waited 10.0 ms for a CPU behind holder, which computed for 10.0 ms.")
        self.assertEqual(rows(answer["runners_up"][:1], "duration_ns"), [(at(500.01) - at(0),)])

    def test_a_stall_while_starting_counts_for_less(self):
        def wait(start, end, state):
            return run(start, WORKER, state, HOLDER), wake(end, HOLDER, WORKER), run(end, HOLDER, PREEMPTED, WORKER)

        def worst(disk_wait_at):
            waits = [(start, start + 1, SLEEPING) for start in range(30, 50, 2)] + [(50, 350, SLEEPING)]
            waits.append((disk_wait_at, disk_wait_at + 25, DISK_SLEEP))
            self.write(bundle(0, run(0, IDLE, RUNNABLE, WORKER), *(each for it in sorted(waits) for each in wait(*it))))
            return self.why("--comm", "worker")["duration_ns"]

        self.assertEqual((worst(disk_wait_at=1), worst(disk_wait_at=351)), (300 * MS, 25 * MS))

    def test_one_sample_stands_for_brief_blocks_that_end_alike(self):
        """The sample lasts until the thread runs again, which is mostly time in the run queue."""
        worker = 5, "worker"
        rounds = [(run(i, worker, DISK_SLEEP, HOLDER), wake(i + 0.3, HOLDER, worker), run(i + 0.9, HOLDER, PREEMPTED, worker))
                  for i in range(1, 11)]
        self.write(bundle(0, run(0, IDLE, RUNNABLE, worker), *(each for events in rounds for each in events)),
                   sequence(3, field(100, field(1, "off-cpu"))),
                   stack_sample(3, 6, 5, "main wait_for_lock", 1, field(100, numbered(MS - 1000, MS - 1000, ord("D")))))
        blocked = [part for part in self.why("--whole", "-P", "5")["parts"] if part["state"] == "blocked"]
        self.assertEqual(rows(blocked, "function", "duration_ns"), [("wait_for_lock", 3 * MS)])

    def test_a_long_blocks_sample_does_not_stand_for_brief_ones(self):
        worker = 5, "worker"
        waits = [(i, i + 0.9) for i in range(1, 11)] + [(11, 36)]
        rounds = [(run(start, worker, SLEEPING, HOLDER), wake(end, HOLDER, worker), run(end, HOLDER, PREEMPTED, worker)) for start, end in waits]
        self.write(bundle(0, run(0, IDLE, RUNNABLE, worker), *(each for events in rounds for each in events)),
                   sequence(3, field(100, field(1, "off-cpu"))),
                   stack_sample(3, 1.9, 5, "main parse", 1, field(100, numbered(MS * 9 // 10, MS * 9 // 10, ord("S")))),
                   stack_sample(3, 36, 5, "main wait_for_lock", 25, field(100, numbered(25 * MS, 25 * MS, ord("S")))))
        blocked = [part for part in self.why("--whole", "-P", "5")["parts"] if part["state"] == "blocked"]
        self.assertEqual(rows(blocked, "function", "duration_ns"), [("wait_for_lock", 25 * MS), ("parse", 9 * MS)])

    def test_waits_that_tie_give_one_answer(self):
        wakers = [(20 + i % 8, "waker") for i in range(24)]
        rounds = [(run(i, WORKER, SLEEPING, waker), wake(i + 0.5, waker, WORKER), run(i + 0.5, waker, SLEEPING, WORKER))
                  for i, waker in enumerate(wakers)]
        self.write(bundle(0, *(each for events in rounds for each in events)))
        answers = {json.dumps(self.why("-P", "7")) for _ in range(8)}
        self.assertEqual(len(answers), 1)

    def test_lost_time_is_unknown(self):
        self.write(bundle(0, run(0, IDLE, RUNNABLE, WORKER), run(1, WORKER, SLEEPING, IDLE)), loss(at(50), 0, 3),
                   bundle(0, wake(50, HOLDER, WORKER), run(51, HOLDER, SLEEPING, WORKER), lost=True, previous_end=at(1)))
        answer = self.why("--whole", "--comm", "worker")
        self.assertEqual((answer["unknown_ns"], answer["blocked_ns"], answer["lost"]["events"]), (49 * MS, 0, 3))

    def test_the_critical_path_leaves_out_what_ran_beside_it(self):
        make, slow, beside = (10, "make"), (11, "slow"), (12, "beside")
        self.write(bundle(0, run(0, IDLE, RUNNABLE, make), fork(1, make, slow), fork(2, make, beside), run(3, make, SLEEPING, beside),
                          wake(80, beside, make), run(80.1, beside, DEAD, make), run(81, make, SLEEPING, IDLE),
                          run(100.1, IDLE, RUNNABLE, make), run(101, make, DEAD, IDLE)),
                   bundle(1, run(1.5, IDLE, RUNNABLE, slow), wake(100, slow, make), run(100.2, slow, DEAD, IDLE)))
        answer = self.why("--whole", "--comm", "make")
        self.assertEqual([(step.get("comm"), step["duration_ns"]) for step in answer["critical_path"]], [("slow", 99 * MS), (None, 2 * MS)])
        self.assertNotIn("beside", json.dumps(answer))

    def test_a_script_is_one_step_with_its_brief_programs(self):
        make, script, compiler = (10, "make"), (11, "script"), (12, "compiler")
        calls = [(fork(i, script, program), run(i + 0.1, script, SLEEPING, program), wake(i + 0.9, program, script), run(i + 0.9, program, DEAD, script))
                 for i in range(2, 152) for program in [(100 + i, "sed")]]
        self.write(bundle(0, run(0, IDLE, RUNNABLE, make), fork(1, make, script), run(1, make, SLEEPING, script),
                          *(each for events in calls for each in events), wake(152, script, make), run(152, script, DEAD, make),
                          fork(153, make, compiler), run(153, make, SLEEPING, compiler), wake(199, compiler, make),
                          run(199, compiler, DEAD, make), run(200, make, DEAD, IDLE)))
        answer = self.why("--whole", "--comm", "make")
        self.assertEqual(rows(answer["critical_path"][:-1], "comm", "duration_ns", "brief_processes"),
                         [("script", 151 * MS, 150), ("compiler", 46 * MS, 0)])
        self.assertIn("was script, with 151 ms in it and the 150 brief processes that it started.", answer["cause"])

    def test_what_format_2_saved_still_opens(self):
        released = SOURCE_DIR / "tests/released/format-2"
        self.write((released / "trace.pftrace").read_bytes())
        self.assertEqual(self.why("--comm", "worker")["cause"],
                         "worker waited 185 ms in handle_request for janitor, which slept 163 ms in refresh_cache.")
        self.assertEqual(self.summary()["event_count"], 8694)
        self.assertEqual(sorted(rows(self.table("spans", "spans")["rows"], "count")), [(1,), (602,)])
        for text in ('openat(dfd=16, filename="per_cpu/cpu0/stats", flags=O_RDONLY|', "gfp_flags=GFP_KERNEL|__GFP_COMP"):
            self.assertIn(text, self.quiet_output("dump", "-e", "openat,mm_page_alloc"))
        subprocess.run([BINDIR / "probesd", "-c", released / "session.json", "--print-config"], check=True, stdout=subprocess.DEVNULL)

    def test_mistakes_are_named(self):
        self.write_chain()
        self.assertIn('did you mean "worker"', self.run_probesctl("why", "--comm", "wroker", "t", status=1).err)
        self.assertIn("report spans", self.run_probesctl("why", "--span", "x", "t", status=1).err)
        self.assertIn("between those times", self.run_probesctl("why", "-P", "7", "--from", "9", "t", status=1).err)
        self.write(bundle(0, marker(1, 7, "x")))
        self.assertIn("--preset why", self.run_probesctl("why", "t", status=1).err)


if __name__ == "__main__":
    unittest.main()

#!/usr/bin/python3 -B
"""What Perfetto's trace_processor makes of events that it could misread."""

import csv
import sys

from recordings import *

ERRORS = "SELECT name FROM stats WHERE severity = 'error' AND value > 0"


def states_with_preemption_at(bit):
    return f'"%s%s", __print_flags(REC->prev_state & ({bit}-1), "|", {{ 1, "S" }}), REC->prev_state & {bit} ? "+" : ""'


class Perfetto(ReplayCase):
    def ask(self, recording, query):
        """Returns the one column of the query, and fails if the trace has errors."""
        self.replay(recording)
        shell = Path(os.environ["PERFETTO_DIR"]) / "trace_processor_shell"
        rows = csv.reader(self.output_of(shell, "-Q", f"{query} UNION ALL {ERRORS}", "t").strip().splitlines()[1:])
        return sorted(row[0] for row in rows)

    def test_states_follow_the_format_where_there_is_no_uname(self):
        for bit in 0x100, 0x800, 0x1000:
            recording = Recording()
            for previous, state, following in (0, 0, 10), (10, bit, 20), (20, 1, 0):
                recording.switch(previous, state, following, states_with_preemption_at(bit))
            self.assertEqual(self.ask(recording, "SELECT tid || end_state FROM sched JOIN thread USING (utid) WHERE tid"), ["10R+", "20S"])

    def test_no_thread_runs_across_a_missing_switch(self):
        recording = Recording()
        recording.switch(0, 0, 10)
        recording.switch(20, 1, 30, step=10**9)
        recording.switch(30, 1, 0)
        self.assertEqual(self.ask(recording, "SELECT tid || ' ' || dur FROM sched JOIN thread USING (utid) WHERE tid"), ["10 1", "30 1000"])
        self.assertEqual(len([line for line in self.dump() if "sched_switch" in line]), 3)

    def test_a_rename_without_a_pid_is_the_current_threads(self):
        recording = Recording()
        recording.add("task/task_rename", '""', ("char oldcomm[16]", "16s", b"old"), ("char newcomm[16]", "16s", b"new"), pid=7)
        self.assertEqual(self.ask(recording, "SELECT tid FROM thread WHERE name = 'new'"), ["7"])

    def test_a_typed_message_is_not_used_without_a_field_that_tracks_need(self):
        recording = Recording()
        recording.add("power/cpu_frequency", '""', ("u32 state", "I", 5), ("u32 policy", "I", 3))
        self.assertEqual(self.ask(recording, "SELECT name FROM ftrace_event UNION ALL SELECT value FROM counter"), ["cpu_frequency"])

    def test_signed_fields_make_kernel_track_events(self):
        recording = Recording()
        recording.add("g/level", '""', ("int scope_tgid", "i", 7), ("s64 counter_value", "q", -5))
        query = ("SELECT pid || ' ' || value FROM counter JOIN process_counter_track AS track ON track_id = track.id"
                 " JOIN process USING (upid)")
        self.assertEqual(self.ask(recording, query), ["7 -5.0"])

    def test_kernel_stacks_are_callstacks(self):
        recording = Recording()
        recording.kallsyms = "ffffffff81000000 T outer\nffffffff81000100 T inner\nffffffff81000200 T _etext\n"
        for _ in range(2):
            recording.add("ftrace/kernel_stack", '""', ("int size", "q", 2),
                          ("unsigned long caller[2]", "2Q", [0xffffffff81000110, 0xffffffff81000010]))
        query = ("SELECT depth || frame.name FROM stack_sample JOIN stack_profile_callsite AS site ON callsite_id = site.id"
                 " JOIN stack_profile_frame AS frame ON frame_id = frame.id")
        self.assertEqual(self.ask(recording, query), ["1inner"] * 2)


if __name__ == "__main__":
    if "PERFETTO_DIR" not in os.environ:
        print("SKIP: Perfetto's view of converted files needs PERFETTO_DIR")
        sys.exit(77)
    unittest.main()

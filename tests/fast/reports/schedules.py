"""Hand-made schedules, with times in milliseconds."""

import os
import sys

sys.path.append(os.environ["PROBESD_SOURCE_DIR"] + "/tests/fast/reading")
from handmade import *

MS = 1_000_000
IDLE = (0, "swapper")
DISK_SLEEP, DEAD = 2, 0x10
IN_HARDIRQ, IN_SOFTIRQ = 0x08, 0x10


def at(milliseconds):
    return 1000 * MS + round(milliseconds * MS)


def run(milliseconds, previous, state, following):
    return switch(at(milliseconds), previous, state, following)


def wake(milliseconds, waker, woken):
    return waking(at(milliseconds), waker, woken)


def wake_in_interrupt(milliseconds, woken, flags=IN_HARDIRQ):
    """Only the columns have a waking's flags. Its thread is the one that the last switch ran."""
    columns = {7: at(milliseconds), 8: woken[0], 9: 0, 10: 120, 11: 0, 12: flags}
    return field(4, field(5, woken[1]), *(field(number, varint(value)) for number, value in columns.items()))


def fork(milliseconds, parent, child):
    return event(at(milliseconds), parent[0], 235, numbered(child[0], child[1], 0))


def scope(cpus=(), followed=None, filters=()):
    fields = [field(1, "sched/sched_switch"), field(1, "sched/sched_waking"), *(field(2, cpu) for cpu in cpus)]
    if followed is not None:
        fields += [field(3, 1), field(5, 1), *(field(4, thread[0]) for thread in followed)]
    return packet(field(2041, *fields, *(field(7, numbered(*each)) for each in filters)))


def rows(objects, *keys):
    return [tuple(each[key] for key in keys) for each in objects]


class ScheduleCase(ReadingCase):
    def answer(self, *arguments):
        return strict_json(self.quiet_output(*arguments, "--json"))

    def table(self, kind, name, *arguments):
        (report,) = self.answer("report", kind, *arguments)["reports"]
        return next((table for table in report["tables"] if table["id"] == name), {"rows": []})

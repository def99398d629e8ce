"""Loads that nobody tuned for: random sets of event groups, over random stressors of stress-ng."""
import random
from statistics import median

import events
import tracers

GROUPS = """block exceptions ext4 filelock filemap ipi irq irq_vectors jbd2 kmem maple_tree mmap mmap_lock napi net pagemap percpu
            power raw_syscalls rcu sched signal skb sock task tcp timer tlb vmscan workqueue writeback""".split()
STRESSORS = """brk dentry dir epoll eventfd fault fifo flock fork futex getdent kill malloc mmap mremap msg open pipe poll
               pthread rename sem sendfile signal sock splice switch timer timerfd udp vfork yield""".split()
SECONDS = 2
MIXES_PER_RUN = 5
# With fewer, the figure would be that of idling.
FEWEST_EVENTS = 500000


def draw(generator):
    groups = generator.sample([group for group in GROUPS if (tracers.TRACEFS / "events" / group).exists()], 4)
    stressors = generator.sample(STRESSORS, 2)
    command = events.stress("-t {}", *(f"--{name} 1" for name in stressors))
    return " ".join(stressors), events.Load(command, SECONDS, [f"{group}/*" for group in sorted(groups)])


def run(options):
    if not tracers.PERFETTO_DIR:
        return
    generator = random.Random(options.seed)
    rows = []
    while len(rows) < MIXES_PER_RUN * options.runs:
        stressors, load = draw(generator)
        _, ours = events.measure(events.probesd, load)
        if ours.events < FEWEST_EVENTS:
            continue
        _, theirs = events.measure(tracers.Perfetto.for_events, load)
        cost, their_cost = (result.cpu_ns / result.events for result in (ours, theirs))
        rows.append((cost / their_cost, stressors, " ".join(event[:-2] for event in load.events), ours.events, theirs.events,
                     f"{cost:.0f}", f"{their_cost:.0f}", events.describe_losses([ours]), events.describe_losses([theirs])))
    rows.sort()
    tracers.print_table(["To Perfetto", "Stressors", "Groups", "Events", "Perfetto's", "CPU ns/event", "Perfetto's", "Lost", "Perfetto's"],
                        [(f"{ratio:.2f}", *rest) for ratio, *rest in rows])
    print(f"\nSeed {options.seed}: the median is {median(row[0] for row in rows):.2f} of Perfetto's, and the worst {rows[-1][0]:.2f}.")

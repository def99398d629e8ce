#include "reports/why/wake_sources.h"

#include "lib/cpus.h"
#include "model/call_site.h"
#include "model/time_search.h"

enum {
    /* A handler wakes its thread well within this, so an older one is not the source. */
    LONGEST_HANDLER_NS = 500000,
    SOFTIRQ_TIMER = 1,
    SOFTIRQ_NET_TX = 2,
    SOFTIRQ_NET_RX = 3,
    SOFTIRQ_BLOCK = 4,
    SOFTIRQ_HRTIMER = 8,
};

struct cpu_interrupts {
    enum cause handler; /* the latest that began or was seen to complete a request */
    uint64_t handler_time;
    enum cause softirq;    /* CAUSE_UNKNOWN outside one */
    struct thread *sender; /* of the packets that wait in this CPU's backlog */
};

struct wake_sources {
    GArray *quota_refills; /* their times */
    struct cpu_interrupts cpus[MAX_CPUS];
};

static struct cpu_interrupts *note_handler(struct wake_sources *sources,
                                           const struct event_match *match, enum cause cause)
{
    struct cpu_interrupts *cpu = &sources->cpus[match->event->cpu];

    cpu->handler = cause;
    cpu->handler_time = match->event->time;
    return cpu;
}

static void on_irq(void *sources, const struct event_match *match)
{
    note_handler(sources, match, CAUSE_INTERRUPT);
}

static void on_timer(void *data, const struct event_match *match)
{
    static const char refill[] = "sched_cfs_period_timer";
    struct wake_sources *sources = data;
    const struct wire function = field_text(match->event, match->fields[0]);

    note_handler(sources, match, CAUSE_TIMER);
    if (wire_size(function) >= sizeof refill - 1 &&
        memcmp(function.at, refill, sizeof refill - 1) == 0)
        g_array_append_vals(sources->quota_refills, &match->event->time, 1);
}

static void on_request_done(void *sources, const struct event_match *match)
{
    note_handler(sources, match, CAUSE_DISK);
}

static void on_softirq_entry(void *data, const struct event_match *match)
{
    const uint64_t vector = match_number(match, 0);

    ((struct wake_sources *)data)->cpus[match->event->cpu].softirq =
        vector == SOFTIRQ_TIMER || vector == SOFTIRQ_HRTIMER   ? CAUSE_TIMER
        : vector == SOFTIRQ_NET_TX || vector == SOFTIRQ_NET_RX ? CAUSE_NETWORK
        : vector == SOFTIRQ_BLOCK                              ? CAUSE_DISK
                                                               : CAUSE_INTERRUPT;
}

static void on_softirq_exit(void *data, const struct event_match *match)
{
    struct cpu_interrupts *cpu = &((struct wake_sources *)data)->cpus[match->event->cpu];

    cpu->softirq = CAUSE_UNKNOWN;
    if (match_number(match, 0) == SOFTIRQ_NET_RX)
        cpu->sender = NULL;
}

/* The loopback device and veth queue a packet in the sender's own context. */
static void on_local_packet(void *data, const struct event_match *match)
{
    struct cpu_interrupts *cpu = &((struct wake_sources *)data)->cpus[match->event->cpu];

    if (!cpu->softirq && match->thread->identity.id > 0)
        cpu->sender = match->thread;
}

struct wake_sources *wake_sources_new(Analysis *analysis)
{
    struct wake_sources *sources = g_new0(struct wake_sources, 1);

    sources->quota_refills = g_array_new(false, false, sizeof(uint64_t));
    analysis_on_events(analysis, "irq/irq_handler_entry", "", on_irq, sources);
    analysis_on_events(analysis, "timer/hrtimer_expire_entry", "function", on_timer, sources);
    analysis_on_events(analysis, "block/block_rq_complete", "", on_request_done, sources);
    analysis_on_events(analysis, "irq/softirq_entry", "vec", on_softirq_entry, sources);
    analysis_on_events(analysis, "irq/softirq_exit", "vec", on_softirq_exit, sources);
    analysis_on_events(analysis, "net/netif_rx", "", on_local_packet, sources);
    return sources;
}

void wake_sources_free(struct wake_sources *sources)
{
    g_array_unref(sources->quota_refills);
    g_free(sources);
}

struct wake_source wake_source_of(const struct wake_sources *sources, const struct waking *waking,
                                  uint64_t time)
{
    const struct cpu_interrupts *cpu = &sources->cpus[waking->cpu];

    if (waking->context == CONTEXT_THREAD)
        return (struct wake_source){waking->waker ? CAUSE_THREAD : CAUSE_UNKNOWN, waking->waker};
    if (waking->context == CONTEXT_SOFTIRQ && cpu->softirq == CAUSE_NETWORK && cpu->sender)
        return (struct wake_source){CAUSE_LOCAL_PEER, cpu->sender};
    if (waking->context == CONTEXT_SOFTIRQ)
        return (struct wake_source){cpu->softirq ? cpu->softirq : CAUSE_INTERRUPT, NULL};
    const bool is_recent = cpu->handler && time - cpu->handler_time <= LONGEST_HANDLER_NS;
    return (struct wake_source){is_recent ? cpu->handler : CAUSE_INTERRUPT, NULL};
}

enum cause cause_by_stacks(const struct trace_stack *blocked, const struct trace_stack *waker)
{
    if (stack_calls_any(waker, "hrtimer_wakeup process_timeout timerfd_ it_real_fn posix_timer_fn"))
        return CAUSE_TIMER;
    if (stack_calls_any(waker, "bio_endio blk_mq_ blk_update_request"))
        return CAUSE_DISK;
    if (stack_calls_any(waker, "net_rx_action"))
        return CAUSE_NETWORK;
    if (stack_calls_any(blocked, "do_nanosleep"))
        return CAUSE_TIMER;
    return stack_calls_any(blocked, "io_schedule") ? CAUSE_DISK : CAUSE_INTERRUPT;
}

uint64_t last_quota_refill(const struct wake_sources *sources, uint64_t from, uint64_t to)
{
    const guint next = first_at_or_after(sources->quota_refills, to + 1);
    const uint64_t time = next ? g_array_index(sources->quota_refills, uint64_t, next - 1) : 0;

    return time > from ? time : 0;
}

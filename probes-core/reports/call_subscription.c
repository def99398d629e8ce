#include "reports/call_subscription.h"

#include "reports/match.h"

struct call_subscriber {
    call_fn *take;
    void *data;
};

struct call_subscriptions {
    struct syscalls *syscalls;
    GArray *subscribers;
};

static void add_event(void *data, const struct event_match *match)
{
    const struct call_subscriptions *calls = data;
    const struct syscall *finished = syscalls_add(calls->syscalls, match->event);

    for (guint i = 0; i < calls->subscribers->len; i++) {
        const struct call_subscriber *subscriber =
            &g_array_index(calls->subscribers, struct call_subscriber, i);

        subscriber->take(subscriber->data, match, finished);
    }
}

static void note_gap(void *calls, const struct trace_record *record)
{
    syscalls_note(((struct call_subscriptions *)calls)->syscalls, record);
}

static void release(void *data)
{
    struct call_subscriptions *calls = data;

    syscalls_free(calls->syscalls);
    g_array_unref(calls->subscribers);
    g_free(calls);
}

const struct syscalls *analysis_on_calls(Analysis *analysis, size_t argument_count, call_fn *take,
                                         void *data)
{
    struct call_subscriptions *calls = analysis->calls;

    if (!calls) {
        calls = analysis->calls = g_new(struct call_subscriptions, 1);
        *calls =
            (struct call_subscriptions){syscalls_new(analysis->threads, 0),
                                        g_array_new(false, false, sizeof(struct call_subscriber))};
        analysis_on_events(analysis, SYSCALL_EVENTS, "__filename_val|__pathname_val", add_event,
                           calls);
        analysis_on_gaps(analysis, note_gap, calls);
        analysis_on_release(analysis, release, calls);
    }
    syscalls_want_arguments(calls->syscalls, argument_count);
    g_array_append_vals(calls->subscribers, &(struct call_subscriber){take, data}, 1);
    return calls->syscalls;
}

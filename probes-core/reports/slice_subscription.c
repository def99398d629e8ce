#include "reports/slice_subscription.h"

struct subscription {
    struct slices *slices;
    slice_fn *take;
    void *data;
};

static void add_record(void *data, const struct trace_record *record)
{
    const struct subscription *subscription = data;
    const struct slice *slice = slices_note(subscription->slices, record);

    if (slice)
        subscription->take(subscription->data, slice);
}

static void add_event(void *data, const struct event_match *match)
{
    add_record(data, &(struct trace_record){
                         .kind = RECORD_EVENT, .time = match->event->time, .event = match->event});
}

static void release(void *data)
{
    slices_free(((struct subscription *)data)->slices);
    g_free(data);
}

const struct slices *analysis_on_slices(Analysis *analysis, slice_fn *take, void *data)
{
    static const enum record_kind kinds[] = {RECORD_POINT, RECORD_GAP_START, RECORD_GAP,
                                             RECORD_LOSS};
    struct subscription *subscription = g_new(struct subscription, 1);

    *subscription = (struct subscription){slices_new(analysis->facts), take, data};
    analysis_on_events(analysis, SLICE_EVENTS, "", add_event, subscription);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        analysis_on_records(analysis, kinds[i], add_record, subscription);
    analysis_on_release(analysis, release, subscription);
    return subscription->slices;
}

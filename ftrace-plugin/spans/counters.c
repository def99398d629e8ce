#include "spans/counters.h"

#include "config/options.h"

#include <inttypes.h>

struct counter {
    struct span_rule rule;
    struct spans *spans;
    const char *name;
    struct event_number value;
    struct event_number key;
    bool has_key;
    bool is_on_thread;
    GString *track_name;
};

static int64_t read_hashed(const struct counter *counter, const struct event_number *number,
                           const struct queued_event *event)
{
    return arguments_hash(&counter->spans->arguments, number->hashing,
                          event_number_read(number, event));
}

static void take_value(void *data, const struct queued_event *event)
{
    const struct counter *counter = data;
    struct spans *spans = counter->spans;
    struct probesd_track_key track = {.name = counter->name};

    if (counter->is_on_thread && thread_groups_find(spans->processes, event->thread)) {
        track = spans_thread_track(spans, event->thread, counter->name, 0);
    } else if (counter->has_key) {
        g_string_printf(counter->track_name, "%s %" PRId64, counter->name,
                        read_hashed(counter, &counter->key, event));
        track.name = counter->track_name->str;
    }
    spans->tracks->counter(spans->writer, &track, event->record.time,
                           read_hashed(counter, &counter->value, event));
}

static void free_counter(struct span_rule *rule)
{
    g_string_free(((struct counter *)rule)->track_name, true);
    g_free(rule);
}

static bool add_counter(struct spans *spans, const struct event_search *search,
                        const struct probesd_value *entry)
{
    const char *key = probesd_get_string(entry, "key");
    struct found_event event;

    if (!find_event(search, entry, &event))
        return false;
    struct counter *counter = g_new(struct counter, 1);
    *counter = (struct counter){.rule = {.free = free_counter},
                                .spans = spans,
                                .name = probesd_get_string(entry, "name"),
                                .has_key = *key,
                                .is_on_thread = strcmp(key, "common_pid") == 0,
                                .track_name = g_string_new(NULL)};
    g_ptr_array_add(spans->rules, counter);
    const bool ok =
        find_number(search, &event, probesd_get_string(entry, "field"), &counter->value) &&
        (!*key || find_number(search, &event, key, &counter->key));
    event_queue_subscribe(spans->queue, event.format, take_value, counter);
    format_free(event.format);
    if (counter->is_on_thread)
        spans_follow_processes(spans, search->tracefs, search->recorded);
    return ok;
}

bool add_counters(struct spans *spans, const struct event_search *search)
{
    PROBESD_FOR_EACH (entry, ftrace_config(spans->source), "counters")
        if (!add_counter(spans, search, entry))
            return false;
    return true;
}

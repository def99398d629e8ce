#include "triggers/event_triggers.h"

#include "config/options.h"
#include "config/restrictions.h"
#include "config/selection.h"
#include "config/settings.h"
#include "formats/filter.h"

enum {
    BUFFER_KB = 64,
    DRAIN_PERIOD_MS = 500,
};

/* Once for a page is often enough. */
static void add_page(struct watcher *watcher, struct page page, const struct page_origin *origin)
{
    const struct event_trigger *trigger = (struct event_trigger *)watcher;

    for (struct record record; page_next(&page, &record);) {
        if (load16(record.bytes) == trigger->event_id && record.time >= origin->begin) {
            trigger->source->host->trigger(trigger->source, trigger->name);
            return;
        }
    }
}

static bool add_trigger(const struct event_search *search, const struct probesd_value *entry,
                        GArray *triggers)
{
    const struct probesd_value *filter = probesd_get(entry, "filter");
    struct found_event event;

    if (!find_event(search, entry, &event))
        return false;
    g_autoptr(Format) format = event.format;
    struct instance_spec *spec = instance_spec_new(NULL);
    const struct event_trigger trigger = {
        {add_page}, spec, search->source, probesd_get_string(entry, "name"), event.format->id};
    g_array_append_val(triggers, trigger);
    spec->drain_period_ms = DRAIN_PERIOD_MS;
    add_name(spec->events, event.name);
    instance_spec_set(spec, SETTING_NEEDED, "trace_clock", "boot");
    instance_spec_set_number(spec, SETTING_SIZE, "buffer_size_kb", BUFFER_KB);
    instance_spec_set_number(spec, SETTING_TUNING, "buffer_percent", 0);
    if (!filter->is_set)
        return true;
    g_autofree char *condition = filter_translate(format, filter->string, search->error);
    return condition &&
           may_test(search->source, search->tracefs, event.name, condition, search->error) &&
           settings_add_event_filter(spec, event.name, condition, search->error);
}

static void clear_trigger(void *trigger)
{
    instance_spec_free(((struct event_trigger *)trigger)->spec);
}

GArray *event_triggers_new(const struct event_search *search)
{
    g_autoptr(GArray) triggers = g_array_new(false, false, sizeof(struct event_trigger));

    g_array_set_clear_func(triggers, clear_trigger);
    PROBESD_FOR_EACH (entry, ftrace_config(search->source), "event_triggers")
        if (!add_trigger(search, entry, triggers))
            return NULL;
    return g_steal_pointer(&triggers);
}

#include "triggers/trigger_rules.h"

#include "config/options.h"
#include "config/restrictions.h"
#include "config/selection.h"
#include "config/settings.h"
#include "formats/translation.h"

enum {
    TRIPWIRE_BUFFER_KB = 64,
    TRIPWIRE_DRAIN_MS = 500,
};

struct planning {
    struct probesd_source *source;
    int tracefs;
    const GPtrArray *catalog;
    GPtrArray *recorded;
    GError **error;
};

static struct format *read_one_event(const struct planning *planning,
                                     const struct probesd_value *entry, const char **event)
{
    const char *pattern = probesd_get_string(entry, "event");
    g_autoptr(GPtrArray) matches = match_or_suggest(planning->source, planning->catalog, pattern,
                                                    "in this kernel", planning->error);

    if (!matches || ((matches->len > 1 || g_str_has_prefix(matches->pdata[0], "ftrace/")) &&
                     !fail(planning->error, EINVAL,
                           "a trigger's event must be one tracepoint, and \"%s\" is not", pattern)))
        return NULL;
    *event = matches->pdata[0];
    add_name(planning->recorded, *event);
    return read_format(planning->tracefs, *event, planning->error);
}

static bool locate_number(const struct format *format, const char *name, struct integer *integer,
                          struct watch_rule *rule, GError **error)
{
    const struct field *field = fields_find(
        g_str_has_prefix(name, "common_") ? format->common_fields : format->fields, name);

    if (!field || field->is_array || field->size > sizeof(uint64_t) ||
        (field->size & (field->size - 1)))
        return fail(error, EINVAL,
                    "%s/%s has no number called \"%s\"; see its format file in tracefs",
                    format->group, format->name, name);
    *integer = integer_at(field->offset, field->size, field->is_signed);
    rule->least_length = MAX(rule->least_length, field->offset + field->size);
    return true;
}

static bool add_edge_rule(const struct planning *planning, struct watcher *watcher,
                          struct watch_rule rule, const struct probesd_value *edge)
{
    const char *event;
    struct format *format = read_one_event(planning, edge, &event);
    const struct probesd_value *tested = probesd_get(edge, "field");

    if (!format)
        return false;
    const char *key = probesd_get_string(edge, "key");
    const struct field *key_field = fields_find(format->fields, key);
    const bool ok =
        may_test(planning->source, planning->tracefs, event, key, planning->error) &&
        may_test(planning->source, planning->tracefs, event, tested->string, planning->error) &&
        locate_number(format, key, &rule.key, &rule, planning->error) &&
        (!tested->is_set ||
         locate_number(format, tested->string, &rule.tested, &rule, planning->error));
    rule.id = format->id;
    rule.hides_key = key_field && field_is_address(format, key_field) &&
                     !probesd_get_bool(ftrace_config(planning->source), "raw_pointers");
    rule.mask = tested->is_set ? (uint64_t)probesd_get_int(edge, "mask") : 0;
    rule.expected = tested->is_set ? (uint64_t)probesd_get_int(edge, "equals") : 0;
    watcher_add_rule(watcher, &rule);
    format_free(format);
    return ok;
}

static bool add_latency_trigger(const struct planning *planning, struct watcher *watcher,
                                const struct probesd_value *entry)
{
    const char *name = probesd_get_string(entry, "name");
    const int64_t own_us = probesd_get_int(entry, "threshold_us");
    const int64_t threshold_us =
        own_us ? own_us : probesd_get_int(ftrace_config(planning->source), "latency_threshold_us");
    const uint32_t index = watcher_add_trigger(
        watcher,
        (struct watched_trigger){.name = name,
                                 .threshold_ns = (uint64_t)threshold_us * 1000,
                                 .ignores_zero_key = probesd_get_bool(entry, "ignore_zero_key")});
    bool ok =
        (threshold_us && probesd_get(entry, "begin")->count && probesd_get(entry, "end")->count) ||
        fail(planning->error, EINVAL,
             "the latency trigger \"%s\" needs a threshold_us, a begin and an end", name);

    /* Ends first, so that one event can end a wait and begin the next. */
    PROBESD_FOR_EACH (edge, entry, "end")
        ok = ok && add_edge_rule(planning, watcher,
                                 (struct watch_rule){.role = WATCH_ENDS, .trigger = index}, edge);
    PROBESD_FOR_EACH (edge, entry, "begin")
        ok = ok && add_edge_rule(planning, watcher,
                                 (struct watch_rule){.role = WATCH_BEGINS, .trigger = index}, edge);
    return ok;
}

struct watcher *latency_watcher_new(struct probesd_source *source, int tracefs,
                                    const GPtrArray *catalog, GPtrArray *recorded, GError **error)
{
    const struct planning planning = {source, tracefs, catalog, recorded, error};
    const struct probesd_value *config = ftrace_config(source);

    if (!probesd_get(config, "latency_triggers")->count) {
        if (probesd_get(config, "latency_threshold_us")->is_set)
            fail(error, EINVAL, "a threshold needs latency_triggers, as in the stall preset");
        return NULL;
    }
    if (probesd_get_bool(config, "use_monotonic_raw_clock") ||
        probesd_get_bool(config, "preserve_ftrace_buffer")) {
        fail(error, EINVAL, "latency_triggers need the boot clock");
        return NULL;
    }
    struct watcher *watcher = watcher_new(source);
    PROBESD_FOR_EACH (entry, config, "latency_triggers")
        if (watcher && !add_latency_trigger(&planning, watcher, entry))
            g_clear_pointer(&watcher, watcher_free);
    return watcher;
}

bool tripwires_plan(struct probesd_source *source, int tracefs, const GPtrArray *catalog,
                    GPtrArray *recorded, GArray *tripwires, GError **error)
{
    const struct planning planning = {source, tracefs, catalog, recorded, error};

    PROBESD_FOR_EACH (entry, ftrace_config(source), "event_triggers") {
        const char *event;
        struct format *format = read_one_event(&planning, entry, &event);
        const struct probesd_value *filter = probesd_get(entry, "filter");

        if (!format)
            return false;
        const struct tripwire tripwire = {ring_spec_new(NULL), watcher_new(source)};
        g_array_append_val(tripwires, tripwire);
        watcher_add_rule(tripwire.watcher,
                         &(struct watch_rule){.role = WATCH_FIRES,
                                              .id = format->id,
                                              .trigger = watcher_add_trigger(
                                                  tripwire.watcher,
                                                  (struct watched_trigger){
                                                      .name = probesd_get_string(entry, "name")})});
        format_free(format);
        tripwire.spec->drain_period_ms = TRIPWIRE_DRAIN_MS;
        add_name(tripwire.spec->events, event);
        ring_spec_set(tripwire.spec, SETTING_NEEDED, "trace_clock", "boot");
        ring_spec_set_number(tripwire.spec, SETTING_SIZE, "buffer_size_kb", TRIPWIRE_BUFFER_KB);
        ring_spec_set_number(tripwire.spec, SETTING_TUNING, "buffer_percent", 0);
        if (filter->is_set &&
            (!may_test(source, tracefs, event, filter->string, error) ||
             !settings_add_event_filter(tripwire.spec, event, filter->string, error)))
            return false;
    }
    return true;
}

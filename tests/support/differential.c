#include "support/differential.h"

#include "support/field_match.h"
#include "support/test.h"

#include <inttypes.h>
#include <unistd.h>

#define OUTPUT "differential.pftrace"

enum {
    MAX_REPORTS = 20
};

struct comparison {
    GHashTable *unmatched; /* key_of to a queue of events */
    size_t records;
    size_t differences;
};

/* The order of simultaneous events of different kinds is not in a trace. */
static char *key_of(uint32_t cpu, uint64_t time, const char *name)
{
    return g_strdup_printf("%s on CPU %" PRIu32 " at %" PRIu64, name, cpu, time);
}

static void free_queue(void *queue)
{
    g_queue_free(queue);
}

static GHashTable *index_events(const Trace *trace)
{
    GHashTable *index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_queue);

    FOR_EACH_EVENT (event, trace, NULL) {
        g_autofree char *key = key_of(event->cpu, event->time, event->name);
        GQueue *queue = g_hash_table_lookup(index, key);

        if (!queue) {
            queue = g_queue_new();
            g_hash_table_insert(index, g_steal_pointer(&key), queue);
        }
        g_queue_push_tail(queue, (void *)event);
    }
    return index;
}

static void report(struct comparison *comparison, const char *key, const char *subject,
                   const struct trace_field *actual)
{
    if (comparison->differences++ >= MAX_REPORTS)
        return;
    if (!actual)
        fprintf(stderr, "%s: %s is missing or wrong\n", key, subject);
    else if (actual->text)
        fprintf(stderr, "%s: %s is not \"%s\"\n", key, subject, actual->text);
    else
        fprintf(stderr, "%s: %s is not %" PRIu64 "\n", key, subject, actual->number);
}

static size_t list_length(const struct trace_event *event, const struct trace_field *first)
{
    const struct trace_field *field = first;

    while (field < event->fields + event->field_count && strcmp(field->name, first->name) == 0)
        field++;
    return (size_t)(field - first);
}

/* What the format leaves out by design: the constant ip of a marker, the constant "success" of old
 * wakings, and the name that a thread took while it was running. */
static bool is_excused(const struct trace_event *event, const char *name)
{
    if (event->form == TRACE_FORM_COMPACT)
        return strcmp(name, "success") == 0 || strcmp(name, "prev_comm") == 0;
    return event_is(event, "ftrace/print") && strcmp(name, "ip") == 0;
}

static void compare_fields(struct comparison *comparison, const Oracle *oracle,
                           struct tep_record *record, struct tep_event *kind,
                           const struct trace_event *event)
{
    g_autofree char *key = key_of(event->cpu, event->time, event->name);
    size_t position = 1;

    if (event->pid != tep_data_pid(oracle->tep, record))
        report(comparison, key, "its pid", NULL);
    if (*event->group && strcmp(event->group, kind->system) != 0)
        report(comparison, key, "its group", NULL);
    for (struct tep_format_field *field = kind->format.fields; field;
         field = field->next, position++) {
        g_autofree char *name = tep_find_field(kind, field->name) == field
                                    ? g_strdup(field->name)
                                    : g_strdup_printf("%s_%zu", field->name, position);
        const struct trace_field *actual = trace_event_field(event, name);

        if (!is_excused(event, name) &&
            (!actual || !field_matches(oracle, record, field, actual, list_length(event, actual))))
            report(comparison, key, name, actual);
    }
}

static void compare_record(const Oracle *oracle, struct tep_record *record, void *data)
{
    struct comparison *comparison = data;
    struct tep_event *kind = tep_find_event_by_record(oracle->tep, record);
    g_autofree char *key = key_of((uint32_t)record->cpu, record->ts, kind ? kind->name : "?");
    GQueue *queue = g_hash_table_lookup(comparison->unmatched, key);
    const struct trace_event *event = queue ? g_queue_pop_head(queue) : NULL;

    comparison->records++;
    if (kind && event)
        compare_fields(comparison, oracle, record, kind, event);
    else
        report(comparison, key, kind ? "the event" : "libtraceevent's format", NULL);
}

static Trace *replay(const char *snapshot, bool is_compact)
{
    g_autofree char *config = g_strdup_printf(
        "{\"data_sources\": [{\"config\": {\"name\": \"linux.ftrace\", \"ftrace_config\": {"
        "\"raw_pointers\": true, \"symbolize_ksyms\": true, \"compact_sched\": {\"enabled\": %s}"
        "}}}]}",
        is_compact ? "true" : "false");
    g_autoptr(Run) run =
        run_wait(run_start(&(struct run_setup){.input = config},
                           ARGUMENTS("-c", "-", "--replay", snapshot, "-o", OUTPUT)));

    assert_status(run, 0);
    assert_lacks(run->err, "is unusable");
    Trace *trace = trace_load(OUTPUT);
    unlink(OUTPUT);
    return trace;
}

static size_t compare(const Oracle *oracle, bool is_compact)
{
    g_autoptr(Trace) trace = replay(oracle->snapshot, is_compact);
    g_autoptr(GHashTable) unmatched = index_events(trace);
    struct comparison comparison = {.unmatched = unmatched};

    oracle_walk(oracle, compare_record, &comparison);
    ck_assert_msg(!comparison.differences, "%s: %zu differences; the first are on standard error",
                  oracle->snapshot, comparison.differences);
    ck_assert_uint_eq(trace->events->len, comparison.records);
    return comparison.records;
}

size_t assert_replay_matches_libtraceevent(const char *snapshot)
{
    g_autoptr(Oracle) oracle = oracle_open(snapshot);

    compare(oracle, false);
    return compare(oracle, true);
}

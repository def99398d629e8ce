#include "reports/coverage.h"

#include "reports/escape.h"
#include "reports/json.h"

#include <inttypes.h>

static GString *next_clause(GString *text)
{
    return g_string_append(text, text->len ? "; " : "");
}

static void add_cpus(GString *text, const uint32_t *cpus, size_t count)
{
    g_string_append(text, count == 1 ? "CPU " : "CPUs ");
    for (size_t first = 0, last; first < count; first = last + 1) {
        for (last = first; last + 1 < count && cpus[last + 1] == cpus[last] + 1;)
            last++;
        g_string_append_printf(text, "%s%" PRIu32, first ? "," : "", cpus[first]);
        if (last > first)
            g_string_append_printf(text, "-%" PRIu32, cpus[last]);
    }
}

char *describe_recording_filter(const struct trace_facts *facts)
{
    const Pftrace__FtraceScope *scope = facts->scope;
    g_autoptr(GString) text = g_string_new(NULL);

    if (!scope)
        return NULL;
    if (scope->n_threads == 1)
        g_string_append_printf(text, "thread %" PRId32 "%s", scope->threads[0],
                               scope->follows_children ? " and its children" : "");
    else if (scope->n_threads)
        g_string_append_printf(text, "%zu threads%s", scope->n_threads,
                               scope->follows_children ? " and their children" : "");
    for (size_t i = 0; i < scope->n_cgroups; i++)
        g_string_append_printf(next_clause(text), "cgroup %s", scope->cgroups[i]);
    if (scope->n_cpus)
        add_cpus(next_clause(text), scope->cpus, scope->n_cpus);
    for (size_t i = 0; i < scope->n_filters; i++)
        if (scope->filters[i]->event && scope->filters[i]->filter)
            g_string_append_printf(next_clause(text), "%s if %s", scope->filters[i]->event,
                                   scope->filters[i]->filter);
    return text->len ? escape_text(text->str) : NULL;
}

char *describe_loss(const Analysis *analysis)
{
    if (!analysis->lost_count)
        return g_strdup(analysis->has_uncounted_loss ? "an unknown number of events" : "nothing");
    return g_strdup_printf("%s%" PRIu64 " events", analysis->has_uncounted_loss ? "more than " : "",
                           analysis->lost_count);
}

void coverage_add_as_text(const Analysis *analysis, GString *text)
{
    g_autofree char *filter = describe_recording_filter(analysis->facts);
    g_autofree char *loss = describe_loss(analysis);
    const bool has_loss = analysis->lost_count || analysis->has_uncounted_loss;

    if (text->len && (filter || has_loss))
        g_string_append_c(text, '\n');
    if (filter)
        g_string_append_printf(text, "Recorded only: %s.\n", filter);
    if (has_loss)
        g_string_append_printf(text, "The recording lost %s here; see probesctl summary.\n", loss);
}

json_t *coverage_as_json(const Analysis *analysis)
{
    g_autofree char *filter = describe_recording_filter(analysis->facts);

    return json_pack("{sososos{sosb}}", "start_ns", json_of_number(analysis_start(analysis)),
                     "end_ns", json_of_number(analysis_end(analysis)), "filter",
                     json_of_text(filter), "lost", "events", json_of_number(analysis->lost_count),
                     "is_exact", !analysis->has_uncounted_loss);
}

#include "reports/report_set.h"

#include "lib/error.h"
#include "reports/coverage.h"
#include "reports/kinds/kinds.h"

ReportSet *report_set_new(Reader *reader, struct filter *filter, const struct report_kind *kind,
                          struct table_options options)
{
    ReportSet *set = g_new(ReportSet, 1);

    set->analysis = analysis_new(reader, filter);
    set->reports = g_ptr_array_new_with_free_func(report_free);
    for (const struct report_kind *const *each = report_kinds; *each; each++)
        if (!kind || kind == *each)
            g_ptr_array_add(set->reports, report_new(*each, set->analysis, options));
    return set;
}

void report_set_free(ReportSet *set)
{
    g_ptr_array_unref(set->reports);
    analysis_free(set->analysis);
    g_free(set);
}

bool report_set_run(ReportSet *set, GError **error)
{
    if (!analysis_run(set->analysis, error))
        return false;
    for (guint i = 0; i < set->reports->len; i++)
        report_finish(set->reports->pdata[i]);
    return true;
}

bool report_set_check(const ReportSet *set, GError **error)
{
    const struct report *first = set->reports->pdata[0];
    const char *name = reader_name(set->analysis->reader);

    for (guint i = 0; i < set->reports->len; i++)
        if (report_is_supported(set->reports->pdata[i]))
            return true;
    if (set->reports->len > 1)
        return fail(
            error, ENODATA,
            "%s has nothing to report on; record with a preset, such as probesd --preset why",
            name);
    return fail(error, ENODATA, "%s has nothing for the report %s; record with probesd %s", name,
                first->kind->name, first->kind->recording);
}

char *report_set_as_text(const ReportSet *set)
{
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < set->reports->len; i++) {
        struct report *report = set->reports->pdata[i];

        if (set->reports->len > 1 && report_is_empty(report))
            continue;
        if (set->reports->len > 1)
            g_string_append_printf(text, "%s== %s: %s\n", text->len ? "\n" : "", report->kind->name,
                                   report->kind->purpose);
        if (report_is_empty(report))
            g_string_append(text, "Nothing of this kind happened in this part of the trace.\n");
        report_add_as_text(report, text);
    }
    if (!text->len)
        g_string_append(text, "Nothing to report happened in this part of the trace.\n");
    coverage_add_as_text(set->analysis, text);
    return g_string_free(text, false);
}

json_t *report_set_as_json(const ReportSet *set)
{
    json_t *root = coverage_as_json(set->analysis);
    json_t *reports = json_array();

    for (guint i = 0; i < set->reports->len; i++)
        if (report_is_supported(set->reports->pdata[i]))
            json_array_append_new(reports, report_as_json(set->reports->pdata[i]));
    json_object_set_new(root, "reports", reports);
    return root;
}

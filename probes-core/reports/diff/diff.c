#include "reports/diff/diff.h"

#include "lib/error.h"
#include "reports/coverage.h"
#include "reports/diff/changes.h"

#include <math.h>

static const char *const side_keys[SIDES] = {"before", "after"};

static const struct column columns[] = {
    {"change", "Change", UNIT_COUNT},
    {"before_text", "Before", UNIT_COUNT},
    {"after_text", "After", UNIT_COUNT},
    {"measure", "Measure", UNIT_TEXT},
    {"report", "Report", UNIT_TEXT},
    {"what", "What", UNIT_TEXT},
    {0},
};

static const char *measure_name(const struct change *change)
{
    if (change->measure == MEASURE_MEDIAN)
        return "median";
    if (change->measure == MEASURE_COUNT)
        return "count a second";
    return change->table->spec->unit == UNIT_BYTES ? "bytes a second" : "time a second";
}

static json_t *describe_ratio(const double values[SIDES])
{
    if (!values[BEFORE] || !values[AFTER])
        return json_string(values[AFTER] ? "new" : "gone");
    const double ratio = values[AFTER] / values[BEFORE];

    return ratio >= 3 ? json_sprintf("%.1f x", ratio) : json_sprintf("%+.0f%%", 100 * (ratio - 1));
}

static json_t *describe_subject(const struct change *change)
{
    const struct table_spec *spec = change->table->spec;
    const char *subject =
        spec->subject.key ? json_get_text(change->identity, spec->subject.key) : NULL;
    const char *other =
        spec->other.key ? json_get_text(json_object_get(change->identity, spec->other.key), "comm")
                        : NULL;
    const char *name = json_get_text(change->identity, "comm");
    const char *group = name ? name : json_get_text(change->identity, "cgroup");
    g_autoptr(GString) text = g_string_new(subject);

    if (group)
        g_string_append_printf(text, "%s%s", text->len ? " in " : "", group);
    if (other) {
        g_autofree char *relation = g_ascii_strdown(spec->other.heading, -1);

        g_string_append_printf(text, ", %s %s", relation, other);
    }
    return json_of_text(text->len ? text->str : spec->title);
}

static json_t *describe_change(const struct change *change)
{
    const enum unit unit =
        change->measure == MEASURE_COUNT ? UNIT_COUNT : change->table->spec->unit;
    const uint64_t before = (uint64_t)llround(change->values[BEFORE]);
    const uint64_t after = (uint64_t)llround(change->values[AFTER]);

    return json_pack("{sssssosOsssososossss}", "report", change->kind->name, "table",
                     change->table->spec->id, "what", describe_subject(change), "row",
                     change->identity, "measure", measure_name(change), "before",
                     json_of_number(before), "after", json_of_number(after), "change",
                     describe_ratio(change->values), "before_text", number_cell(before, unit).text,
                     "after_text", number_cell(after, unit).text);
}

static GStrv list_common_reports(const ReportSet *before, const ReportSet *after)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();

    for (guint i = 0; i < before->reports->len; i++)
        if (report_is_supported(before->reports->pdata[i]) &&
            report_is_supported(after->reports->pdata[i]))
            g_strv_builder_add(names,
                               ((const struct report *)before->reports->pdata[i])->kind->name);
    return g_strv_builder_end(names);
}

static void print_as_json(const ReportSet *const sets[SIDES], GStrv common, const Listing *listing,
                          struct printer *printer)
{
    json_t *root = json_pack("{sOsos[]}", "changes", listing->rows, "changes_left_out",
                             json_of_number(listing->rows_left_out), "compared");

    for (char **name = common; *name; name++)
        json_array_append_new(json_object_get(root, "compared"), json_string(*name));
    for (enum side side = BEFORE; side < SIDES; side++)
        json_object_set_new(root, side_keys[side], coverage_as_json(sets[side]->analysis));
    print_json(printer, root);
}

static void print_as_text(const ReportSet *const sets[SIDES], GStrv common, const Listing *listing,
                          struct printer *printer)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *names = g_strjoinv(", ", common);
    uint64_t lengths[SIDES];

    if (json_array_size(listing->rows))
        listing_add_as_text(listing, text);
    else
        g_string_append(text, "No change is larger than noise.\n");
    for (enum side side = BEFORE; side < SIDES; side++)
        lengths[side] = analysis_end(sets[side]->analysis) - analysis_start(sets[side]->analysis);
    g_string_append_printf(text, "\nCompared %s before with %s after, in: %s.\n",
                           duration_cell(lengths[BEFORE]).text, duration_cell(lengths[AFTER]).text,
                           names);
    for (enum side side = BEFORE; side < SIDES; side++) {
        g_autoptr(GString) coverage = g_string_new(NULL);

        coverage_add_as_text(sets[side]->analysis, coverage);
        if (coverage->len)
            g_string_append_printf(text, "The trace %s: %s", side_keys[side], coverage->str);
    }
    printer_add(printer, text->str);
}

bool print_diff(const ReportSet *before, const ReportSet *after, size_t limit, bool as_json,
                struct printer *printer, GError **error)
{
    const ReportSet *const sets[SIDES] = {before, after};
    g_auto(GStrv) common = list_common_reports(before, after);

    if (!*common)
        return fail(error, ENODATA,
                    "the traces have nothing in common to compare; record both with one preset, "
                    "such as probesd --preset why");
    g_autoptr(GArray) changes = find_changes(before, after);
    g_autoptr(Listing) listing = listing_new("changes", "Changes, the largest first", columns);
    for (guint i = 0; i < MIN(changes->len, limit); i++)
        json_array_append_new(listing->rows,
                              describe_change(&g_array_index(changes, struct change, i)));
    listing->rows_left_out = changes->len - json_array_size(listing->rows);
    (as_json ? print_as_json : print_as_text)(sets, common, listing, printer);
    return true;
}

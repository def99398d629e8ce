#include "reports/report.h"

#include "reports/table_listing.h"

struct report *report_new(const struct report_kind *kind, Analysis *analysis,
                          struct table_options options)
{
    struct report *report = g_new(struct report, 1);

    *report = (struct report){.kind = kind,
                              .analysis = analysis,
                              .options = options,
                              .tables = g_ptr_array_new_with_free_func(table_free),
                              .listings = g_ptr_array_new_with_free_func(listing_free),
                              .notes = g_ptr_array_new_with_free_func(g_free),
                              .state = g_malloc0(kind->state_size)};
    kind->begin(report, report->state);
    return report;
}

void report_free(void *data)
{
    struct report *report = data;

    if (report->kind->clear)
        report->kind->clear(report->state);
    g_free(report->state);
    g_ptr_array_unref(report->tables);
    g_ptr_array_unref(report->listings);
    g_ptr_array_unref(report->notes);
    g_free(report);
}

void report_finish(struct report *report)
{
    if (report->kind->finish)
        report->kind->finish(report, report->state);
}

struct table *report_add_table(struct report *report, const struct table_spec *spec)
{
    struct table *table = table_new(spec, report->analysis, report->options);

    g_ptr_array_add(report->tables, table);
    return table;
}

Listing *report_add_listing(struct report *report, const char *id, const char *title,
                            const struct column *columns)
{
    Listing *listing = listing_new(id, title, columns);

    g_ptr_array_add(report->listings, listing);
    return listing;
}

void report_note(struct report *report, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_ptr_array_add(report->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

bool report_is_empty(const struct report *report)
{
    for (guint i = 0; i < report->tables->len; i++)
        if (!table_is_empty(report->tables->pdata[i]))
            return false;
    for (guint i = 0; i < report->listings->len; i++)
        if (listing_row_count(report->listings->pdata[i]))
            return false;
    return true;
}

bool report_is_supported(const struct report *report)
{
    for (guint i = 0; i < report->tables->len; i++)
        if (((const struct table *)report->tables->pdata[i])->has_unwanted_cases)
            return true;
    return !report_is_empty(report) ||
           (report->kind->events && analysis_has_events(report->analysis, report->kind->events));
}

static void visit_listings(struct report *report, void (*visit)(Listing *, void *), void *data)
{
    for (guint i = 0; i < report->listings->len; i++)
        if (listing_row_count(report->listings->pdata[i]))
            visit(report->listings->pdata[i], data);
    for (guint i = 0; i < report->tables->len; i++) {
        if (table_is_empty(report->tables->pdata[i]))
            continue;
        g_autoptr(Listing) listing = table_listing(report->tables->pdata[i]);
        visit(listing, data);
    }
}

static void add_text(Listing *listing, void *text)
{
    listing_add_as_text(listing, text);
}

void report_add_as_text(struct report *report, GString *text)
{
    visit_listings(report, add_text, text);
    for (guint i = 0; i < report->notes->len; i++) {
        g_autofree char *note = escape_text(report->notes->pdata[i]);

        g_string_append_printf(text, "%s%s\n", i || !text->len ? "" : "\n", note);
    }
}

static void add_json(Listing *listing, void *tables)
{
    json_array_append_new(tables, listing_as_json(listing));
}

json_t *report_as_json(struct report *report)
{
    json_t *tables = json_array();
    json_t *notes = json_array();

    visit_listings(report, add_json, tables);
    for (guint i = 0; i < report->notes->len; i++)
        json_array_append_new(notes, json_of_text(report->notes->pdata[i]));
    return json_pack("{sssoso}", "kind", report->kind->name, "tables", tables, "notes", notes);
}

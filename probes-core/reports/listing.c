#include "reports/listing.h"

#include "reports/histogram.h"

#include <inttypes.h>

enum {
    /* A longer text is shown whole, but does not widen its column. */
    MAX_PADDED_WIDTH = 48,
    MAX_INDENT = 64,
};

Listing *listing_new(const char *id, const char *title, const struct column *columns)
{
    Listing *listing = g_new0(Listing, 1);

    listing->id = id;
    listing->title = title;
    listing->columns = g_array_new(false, false, sizeof(struct column));
    listing->rows = json_array();
    listing->totals = json_object();
    for (; columns && columns->heading; columns++)
        g_array_append_vals(listing->columns, columns, 1);
    return listing;
}

void listing_free(void *data)
{
    Listing *listing = data;

    g_array_unref(listing->columns);
    json_decref(listing->rows);
    json_decref(listing->totals);
    json_decref(listing->histogram);
    g_clear_pointer(&listing->worst, listing_free);
    g_free(listing);
}

void listing_add_column(Listing *listing, const char *key, const char *heading, enum unit unit)
{
    g_array_append_vals(listing->columns, &(struct column){key, heading, unit}, 1);
}

void listing_make_rows(Listing *listing)
{
    for (size_t i = 0; i < listing->unmade_count; i++)
        json_array_append_new(listing->rows, listing->make_row(listing->making_data, i));
    listing->unmade_count = 0;
}

static json_t *take_row(const Listing *listing, size_t index)
{
    const size_t kept = json_array_size(listing->rows);

    return index < kept ? json_incref(json_array_get(listing->rows, index))
                        : listing->make_row(listing->making_data, index - kept);
}

/* A process has a tgid and no pid, and a name has neither. */
static char *show_thread(const json_t *thread)
{
    const char *name = json_get_text(thread, "comm");
    const json_t *pid = json_object_get(thread, "pid");
    const json_t *id = pid ? pid : json_object_get(thread, "tgid");
    g_autofree char *safe = escape_text(name ? name : "<...>");

    if (!json_is_integer(id))
        return g_strdup(name ? safe : "-");
    return g_strdup_printf("%s-%" JSON_INTEGER_FORMAT, safe, json_integer_value(id));
}

static char *show_member(const json_t *row, const struct column *column)
{
    const json_t *value = column->key ? json_object_get(row, column->key) : row;
    const json_int_t number = json_integer_value(value);

    if (json_is_object(value))
        return show_thread(value);
    if (json_is_string(value)) {
        g_autofree char *safe = escape_text(json_string_value(value));
        const uint64_t depth = column->unit == UNIT_TREE ? json_get_number(row, "depth") : 0;

        return g_strdup_printf("%*s%s", (int)MIN(2 * depth, MAX_INDENT), "", safe);
    }
    if (!json_is_number(value))
        return g_strdup("-");
    if (column->unit == UNIT_PERCENT)
        return g_strdup_printf("%.1f%%", json_number_value(value));
    return g_strconcat(
        number < 0 ? "-" : "",
        number_cell(number < 0 ? -(uint64_t)number : (uint64_t)number, column->unit).text, NULL);
}

GPtrArray *listing_lines(const Listing *listing)
{
    const struct column *columns = (const struct column *)(void *)listing->columns->data;
    const size_t count = listing->columns->len;
    const size_t line_count = 1 + listing_row_count(listing);
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    size_t *widths = g_new0(size_t, count);
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);

    for (size_t line = 0; line < line_count; line++) {
        json_auto_t *row = line ? take_row(listing, line - 1) : NULL;

        for (size_t i = 0; i < count; i++) {
            char *cell = row ? show_member(row, &columns[i]) : g_strdup(columns[i].heading);

            if (text_width(cell) <= MAX_PADDED_WIDTH)
                widths[i] = MAX(widths[i], text_width(cell));
            g_ptr_array_add(cells, cell);
        }
    }
    for (size_t line = 0; line < line_count; line++) {
        GString *text = g_string_new(NULL);

        for (size_t i = 0; i < count; i++) {
            const char *cell = cells->pdata[line * count + i];
            const int padding = (int)(widths[i] - MIN(widths[i], text_width(cell)));
            const bool is_left = columns[i].unit >= UNIT_TEXT;

            g_string_append_printf(text, "%s%*s%s%*s", i ? "  " : "", is_left ? 0 : padding, "",
                                   cell, is_left ? padding : 0, "");
        }
        g_ptr_array_add(lines, g_strchomp(g_string_free(text, false)));
    }
    g_free(widths);
    return lines;
}

void listing_add_as_text(const Listing *listing, GString *text)
{
    g_autoptr(GPtrArray) lines = listing_lines(listing);

    g_string_append_printf(text, "%s%s\n", text->len ? "\n" : "", listing->title);
    for (guint i = 0; i < lines->len; i++)
        g_string_append_printf(text, "  %s\n", (const char *)lines->pdata[i]);
    if (listing->rows_left_out)
        g_string_append_printf(text, "  and %" PRIu64 " more; see --top\n", listing->rows_left_out);
    if (listing->histogram)
        histogram_add_as_text(listing->histogram, listing->histogram_unit,
                              g_string_append_c(text, '\n'));
    if (listing->worst)
        listing_add_as_text(listing->worst, text);
}

json_t *listing_as_json(Listing *listing)
{
    json_t *object = json_pack("{ssss}", "id", listing->id, "title", listing->title);

    listing_make_rows(listing);
    json_object_update(object, listing->totals);
    json_object_update_new(object, json_pack("{sOsosO*sO*}", "rows", listing->rows, "rows_left_out",
                                             json_of_number(listing->rows_left_out), "histogram",
                                             listing->histogram, "worst",
                                             listing->worst ? listing->worst->rows : NULL));
    return object;
}

#include "reports/histogram.h"

#include "reports/json.h"

#include <inttypes.h>
#include <math.h>

static const char full_bar[] = "########################################";

static uint64_t doubled(uint64_t value)
{
    return value > INT64_MAX / 2 ? INT64_MAX : 2 * value;
}

json_t *histogram_as_json(const struct histogram *histogram)
{
    g_autofree char *from_key = g_strconcat("from", unit_suffix(histogram->unit), NULL);
    g_autofree char *below_key = g_strconcat("below", unit_suffix(histogram->unit), NULL);
    uint64_t below = histogram->unit == UNIT_DURATION ? FIRST_BIN_NS : 1;
    uint64_t from = 0;
    json_t *bins = json_array();

    for (size_t i = 0; i < HISTOGRAM_BINS; i++, from = below, below = doubled(below))
        if (histogram->counts[i])
            json_array_append_new(bins, json_pack("{sososo}", from_key, json_of_number(from),
                                                  below_key, json_of_number(below), "count",
                                                  json_of_number(histogram->counts[i])));
    return bins;
}

static void add_bin(GString *text, uint64_t below, enum unit unit, uint64_t count, uint64_t most)
{
    const int bar = (int)ceil(percent_of(count, most) * (sizeof full_bar - 1) / 100);

    g_string_append_printf(text, "  < %10s %10" PRIu64 "%s%.*s\n", number_cell(below, unit).text,
                           count, bar ? "  " : "", bar, full_bar);
}

void histogram_add_as_text(const json_t *bins, enum unit unit, GString *text)
{
    g_autofree char *below_key = g_strconcat("below", unit_suffix(unit), NULL);
    uint64_t expected = INT64_MAX;
    uint64_t most = 0;
    const json_t *bin;
    size_t i;

    json_array_foreach (bins, i, bin)
        most = MAX(most, json_get_number(bin, "count"));
    json_array_foreach (bins, i, bin) {
        const uint64_t below = json_get_number(bin, below_key);

        for (; expected < below; expected = doubled(expected))
            add_bin(text, expected, unit, 0, most);
        add_bin(text, below, unit, json_get_number(bin, "count"), most);
        expected = doubled(below);
    }
}

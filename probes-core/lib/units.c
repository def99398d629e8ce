#include "lib/units.h"

#include "lib/error.h"

#include <math.h>

struct unit {
    const char *spellings; /* each between spaces */
    double scale;
};

static bool parse_quantity(const char *text, const struct unit *known, uint64_t result_scale,
                           gint64 *result)
{
    char *suffix;
    const double number = g_ascii_strtod(text, &suffix);
    g_autofree char *lower = g_strstrip(g_ascii_strdown(suffix, -1));
    g_autofree char *spelling = g_strconcat(" ", lower, " ", NULL);

    while (known->spellings && (strchr(lower, ' ') || !strstr(known->spellings, spelling)))
        known++;
    const double units = ceil(round(number * known->scale) / (double)result_scale);
    if (suffix == text || !(units >= 1 && units < 0x1p53))
        return false;
    *result = (gint64)units;
    return true;
}

bool parse_duration(const char *text, uint64_t unit_ns, gint64 *units, GError **error)
{
    static const struct unit known[] = {
        {" ns ", 1},       {" us µs μs ", 1e3}, {" ms ", 1e6},    {"  s sec ", 1e9},
        {" m min ", 60e9}, {" h ", 3600e9},     {" d ", 86400e9}, {NULL, 0}};

    return parse_quantity(text, known, unit_ns, units) ||
           fail(error, EINVAL, "\"%s\" is not a length of time, such as 500ms, 5s or 2m", text);
}

bool parse_size(const char *text, uint64_t unit_bytes, gint64 *units, GError **error)
{
    const struct unit known[] = {{"  ", (double)unit_bytes},
                                 {" k kb kib ", 0x1p10},
                                 {" m mb mib ", 0x1p20},
                                 {" g gb gib ", 0x1p30},
                                 {NULL, 0}};

    return parse_quantity(text, known, unit_bytes, units) ||
           fail(error, EINVAL, "\"%s\" is not a size, such as 512K or 16M", text);
}

bool parse_frequency(const char *text, gint64 *hertz, GError **error)
{
    static const struct unit known[] = {{"  hz ", 1}, {" k khz ", 1e3}, {NULL, 0}};

    return parse_quantity(text, known, 1, hertz) ||
           fail(error, EINVAL, "\"%s\" is not a rate, such as 999 or 4kHz", text);
}

#include "lib/nearest.h"

#include <string.h>

enum {
    LONGEST_NAME = 128
};

static size_t edit_distance(const char *from, const char *to)
{
    const size_t length = strnlen(to, LONGEST_NAME);
    size_t row[LONGEST_NAME + 1];

    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (size_t i = 0; i < LONGEST_NAME && from[i]; i++) {
        size_t diagonal = row[0]++;

        for (size_t j = 1; j <= length; j++) {
            const size_t replace =
                diagonal + (g_ascii_tolower(from[i]) != g_ascii_tolower(to[j - 1]));
            const size_t skip = MIN(row[j], row[j - 1]) + 1;

            diagonal = row[j];
            row[j] = MIN(replace, skip);
        }
    }
    return row[length];
}

bool spells_name(const char *text, const char *name)
{
    const size_t length = strlen(name);

    if (!text)
        return false;
    text += strspn(text, " \t");
    return g_ascii_strncasecmp(text, name, length) == 0 &&
           !text[length + strspn(text + length, " \t")];
}

const char *nearest_name(const char *name, const char *const *candidates, size_t count)
{
    const char *nearest = NULL;
    size_t least = strlen(name) / 3 + 2;

    for (size_t i = 0; i < count; i++) {
        size_t distance = edit_distance(name, candidates[i]);

        /* People leave out prefixes and units: "ftrace" for "linux.ftrace". */
        if (distance > 2 && strlen(name) > 3 && strstr(candidates[i], name))
            distance = 2;
        if (distance < least) {
            least = distance;
            nearest = candidates[i];
        }
    }
    return nearest;
}

char *suggest_name(const char *name, const GPtrArray *candidates, const char *otherwise)
{
    const char *nearest =
        nearest_name(name, (const char *const *)candidates->pdata, candidates->len);

    return nearest ? g_strdup_printf("; did you mean \"%s\"?", nearest)
                   : g_strdup_printf("; %s", otherwise);
}

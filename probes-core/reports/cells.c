#include "reports/cells.h"

#include <inttypes.h>
#include <stdio.h>

struct cell number_cell(uint64_t value, enum unit unit)
{
    const unsigned power = (unsigned)(63 - __builtin_clzll(value | 1)) / 10;
    struct cell cell;

    if (unit == UNIT_DURATION)
        *put_duration(cell.text, value) = '\0';
    else if (unit == UNIT_TIME)
        *put_seconds(cell.text, value) = '\0';
    else if (unit == UNIT_BYTES && power)
        snprintf(cell.text, sizeof cell.text, "%.1f %ciB",
                 (double)value / (double)(UINT64_C(1) << 10 * power), " KMGTPE"[power]);
    else
        snprintf(cell.text, sizeof cell.text, "%" PRIu64 "%s", value,
                 unit == UNIT_BYTES ? " B" : "");
    return cell;
}

struct cell thread_cell(const struct thread_identity *thread)
{
    const char *name = *thread->name ? thread->name : "<...>";
    struct cell cell;
    char *at = PUT_LITERAL(put_escaped(cell.text, name, strlen(name), AS_TEXT), "-");

    *(thread->id < 0 ? PUT_LITERAL(at, "?") : put_signed(at, thread->id)) = '\0';
    return cell;
}

const char *unit_suffix(enum unit unit)
{
    return unit == UNIT_DURATION ? "_ns" : unit == UNIT_BYTES ? "_bytes" : "";
}

char *show_as_operand(const char *path)
{
    const bool is_plain = !path[strspn(path, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "/._-+")];
    g_autofree char *quoted = is_plain ? g_strdup(path) : g_shell_quote(path);
    g_autofree char *safe = escape_text(quoted);

    return g_strconcat(path[0] == '-' && path[1] ? "-- " : "", safe, NULL);
}

static size_t character_width(const char *text)
{
    const gunichar character = g_utf8_get_char(text);

    return g_unichar_iszerowidth(character) ? 0 : g_unichar_iswide(character) ? 2 : 1;
}

size_t text_width(const char *text)
{
    size_t width = 0;

    for (; *text; text = g_utf8_next_char(text))
        width += character_width(text);
    return width;
}

size_t text_size_within(const char *text, size_t width)
{
    const char *at = text;

    for (; *at && character_width(at) <= width; at = g_utf8_next_char(at))
        width -= character_width(at);
    return (size_t)(at - text);
}

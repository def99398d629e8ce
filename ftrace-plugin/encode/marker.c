#include "encode/marker.h"

/* Splits off what comes before the next bar. */
static struct byte_range take_part(struct byte_range *text)
{
    struct byte_range part = {text->bytes, 0};

    while (part.size < text->size && part.bytes[part.size] != '|')
        part.size++;
    const size_t taken = MIN(part.size + 1, text->size);
    *text = (struct byte_range){text->bytes + taken, text->size - taken};
    return part;
}

static bool is_number(struct byte_range part)
{
    size_t i = part.size > 1 && part.bytes[0] == '-';

    while (i < part.size && g_ascii_isdigit(part.bytes[i]))
        i++;
    return part.size && i == part.size;
}

/* What follows each form's letter: n is a number and t some text. */
static const char *parts_of(uint8_t letter)
{
    switch (letter) {
    case 'E':
        return "";
    case 'B':
        return "n";
    case 'I':
        return "nt";
    case 'C':
    case 'S':
    case 'F':
        return "ntn";
    case 'N':
        return "ntt";
    case 'G':
        return "nttn";
    default:
        return NULL;
    }
}

static bool has_parts(struct byte_range rest, const char *parts)
{
    for (; parts && *parts; parts++) {
        /* A name may be long, and the last one need not be read to its end. */
        if (*parts == 't' && !parts[1])
            return rest.size && rest.bytes[0] != '|';
        const struct byte_range part = take_part(&rest);
        if (*parts == 'n' ? !is_number(part) : part.size == 0)
            return false;
    }
    return parts != NULL;
}

static bool starts_with(struct byte_range text, const char *prefix)
{
    return text.size >= strlen(prefix) && memcmp(text.bytes, prefix, strlen(prefix)) == 0;
}

static bool is_atrace(struct byte_range text)
{
    if (text.size != 1 && (text.size < 2 || text.bytes[1] != '|'))
        return text.size && text.bytes[0] == 't' && starts_with(text, "trace_event_clock_sync:");
    const uint8_t letter = take_part(&text).bytes[0];
    return letter == 'H' ? has_parts(text, "nttn") || has_parts(text, "ntn")
                         : has_parts(text, parts_of(letter));
}

struct byte_range marker_prefix(struct byte_range text)
{
    while (text.size && text.bytes[text.size - 1] == '\n')
        text.size--;
    if (is_atrace(text))
        return INSTANT_PREFIX(0);
    const bool has_name =
        text.size && text.bytes[0] != '|' &&
        (text.bytes[0] < 0x80 || g_unichar_validate(g_utf8_get_char_validated(
                                     (const char *)text.bytes, (gssize)text.size)));
    return INSTANT_PREFIX(has_name ? 4 : 5);
}

static bool matches(const struct probesd_value *rule, struct byte_range text)
{
    const struct probesd_value *atrace = probesd_get(rule, "atrace_msg");

    if (!atrace->is_set)
        return starts_with(text, probesd_get_string(rule, "prefix"));
    const char *type = probesd_get_string(atrace, "type");
    const struct byte_range letter = take_part(&text);
    return letter.size == strlen(type) && starts_with(letter, type) &&
           is_number(take_part(&text)) && starts_with(text, probesd_get_string(atrace, "prefix"));
}

bool marker_is_allowed(const struct probesd_value *rules, struct byte_range text)
{
    for (size_t i = 0; i < rules->count; i++)
        if (matches(rules->items[i], text))
            return probesd_get_bool(rules->items[i], "allow");
    return true;
}

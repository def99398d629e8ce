#include "reports/match.h"

#include "model/value_names.h"

void subscribe_all(Analysis *analysis, const struct subscription *subscriptions, void *data)
{
    for (const struct subscription *each = subscriptions; each->events; each++)
        analysis_on_events(analysis, each->events, each->fields, each->take, data);
}

void analysis_on_gaps(Analysis *analysis, record_fn *take, void *data)
{
    analysis_on_records(analysis, RECORD_GAP_START, take, data);
    analysis_on_records(analysis, RECORD_GAP, take, data);
}

struct field_label match_text(const Analysis *analysis, const struct event_match *match,
                              size_t field)
{
    struct field_label label = {"?"};
    struct trace_field value;
    char text[VALUE_TEXT_ROOM];

    if (!field_read(match->event, match->fields[field], &value))
        return label;
    if (value.text)
        *(char *)mempcpy(label.text, value.text, MIN(value.size, sizeof label.text - 1)) = '\0';
    else
        g_strlcpy(label.text, value_text(text, analysis->facts, match->fields[field], value.number),
                  sizeof label.text);
    return label;
}

const char *match_function(Analysis *analysis, const struct event_match *match, size_t field)
{
    const struct wire symbol = field_text(match->event, match->fields[field]);
    char name[256];

    if (!wire_size(symbol))
        return "(unknown)";
    const size_t size = MIN(wire_size(symbol), sizeof name - 1);
    const uint8_t *plus = memchr(symbol.at, '+', size);
    *(char *)mempcpy(name, symbol.at, plus ? (size_t)(plus - symbol.at) : size) = '\0';
    return analysis_intern(analysis, name);
}

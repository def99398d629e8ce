#include "reports/match.h"

#include "model/value_names.h"

enum {
    MAX_FUNCTION_NAME = 255
};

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

static const char *function_of(Analysis *analysis, struct wire symbol)
{
    const size_t size = MIN(wire_size(symbol), MAX_FUNCTION_NAME);
    const uint8_t *plus = memchr(symbol.at, '+', size);
    char name[MAX_FUNCTION_NAME + 1];

    *(char *)mempcpy(name, symbol.at, plus ? (size_t)(plus - symbol.at) : size) = '\0';
    return analysis_intern(analysis, name);
}

const char *match_function(Analysis *analysis, const struct event_match *match, size_t field)
{
    struct trace_field symbol;

    if (!field_read(match->event, match->fields[field], &symbol) || !symbol.text || !symbol.size)
        return "(unknown)";
    if (symbol.kind != TRACE_SYMBOL)
        return function_of(analysis, wire_of(symbol.text, symbol.size));
    struct known_function *known = &analysis->functions[symbol.number % RECENT_FUNCTIONS];
    if (known->symbol != symbol.text)
        *known = (struct known_function){symbol.text,
                                         function_of(analysis, wire_of(symbol.text, symbol.size))};
    return known->name;
}

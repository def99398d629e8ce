#include "spans/event_fields.h"

#include "config/restrictions.h"
#include "config/selection.h"
#include "formats/format_file.h"

bool find_event(const struct event_search *search, const struct probesd_value *entry,
                struct found_event *event)
{
    const char *pattern = probesd_get_string(entry, "event");
    g_autoptr(GPtrArray) matches =
        match_or_suggest(search->source, search->catalog, pattern, "in this kernel", search->error);

    if (!matches)
        return false;
    if (matches->len > 1 || g_str_has_prefix(matches->pdata[0], "ftrace/"))
        return fail(search->error, EINVAL,
                    "the event of a trigger, a span or a counter must be one tracepoint, and "
                    "\"%s\" is not",
                    pattern);
    event->name = matches->pdata[0];
    add_name(search->recorded, event->name);
    event->format = read_format(search->tracefs, event->name, search->error);
    return event->format;
}

static const struct field *find_field(const struct event_search *search,
                                      const struct found_event *event, const char *name)
{
    const struct field *field = format_find(event->format, name);

    if (!field)
        fail(search->error, EINVAL, "%s has no field \"%s\"; see probesd --list-events %s -v",
             event->name, name, event->name);
    return field && may_test(search->source, search->tracefs, event->name, name, search->error)
               ? field
               : NULL;
}

bool find_number(const struct event_search *search, const struct found_event *event,
                 const char *name, struct event_number *number)
{
    *number = (struct event_number){.is_cpu = strcmp(name, "common_cpu") == 0};
    if (number->is_cpu)
        return true;
    const struct field *field = find_field(search, event, name);
    if (!field)
        return false;
    if (field->is_array || field->size > sizeof(uint64_t) || (field->size & (field->size - 1)))
        return fail(search->error, EINVAL, "the field \"%s\" of %s is not a number", name,
                    event->name);
    number->integer = integer_at(field->offset, field->size, field->is_signed);
    number->hashing = field_hashing(event->format, field);
    return true;
}

bool find_argument(const struct event_search *search, const struct found_event *event,
                   const char *name, GArray *fields)
{
    const struct field *field = find_field(search, event, name);

    if (field && field->is_array && search->source->is_restricted)
        return fail(search->error, EINVAL, "only root may make an argument of the array \"%s\"",
                    name);
    if (field)
        argument_fields_add(fields, field, name, field_hashing(event->format, field));
    return field;
}

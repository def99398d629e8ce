#include "reader/bundle.h"

#include "lib/cpus.h"
#include "reader/clocks.h"
#include "reader/columns.h"
#include "reader/messages.h"

enum {
    FTRACE_CLOCK_MONO_RAW = 4
};

static void extend(struct wire *run, const uint8_t *start, const uint8_t *end)
{
    if (!run->at)
        run->at = start;
    run->end = end;
}

uint32_t bundle_cpu(struct wire bytes)
{
    return (uint32_t)MIN(wire_find(bytes, VARINT_TAG(BUNDLE_CPU)).number, MAX_CPUS);
}

/* Most of a bundle is events and their supplements, with lengths of one byte. */
static void skip_events(struct wire *bytes)
{
    struct wire rest = *bytes;
    struct wire_field field;

    do {
        while (wire_size(rest) >= MAX_SHORT_EVENT_SIZE && is_short_event(rest.at)) {
            rest.at += 2 + rest.at[1];
            message_take_short_supplement(&rest);
        }
        bytes->at = rest.at;
    } while (wire_next(&rest, &field) &&
             (field.tag == BYTES_TAG(BUNDLE_EVENT) || field.tag == BYTES_TAG(BUNDLE_SUPPLEMENT)));
}

bool bundle_parse(struct wire bytes, uint32_t first_run_size, struct bundle *bundle)
{
    struct wire_field field;

    *bundle = (struct bundle){.cpu = bundle_cpu(bytes), .clock = CLOCK_ID_BOOT};
    for (const uint8_t *start = bytes.at; wire_next(&bytes, &field); start = bytes.at) {
        if (G_LIKELY(field.tag == BYTES_TAG(BUNDLE_EVENT))) {
            const uint8_t *const run = bytes.at;

            if (!bundle->events.at)
                bytes.at += MIN(first_run_size, wire_size(bytes));
            skip_events(&bytes);
            if (!bundle->events.at)
                bundle->first_run_size = (uint32_t)(bytes.at - run);
            extend(&bundle->events, start, bytes.at);
            continue;
        }
        switch (field.tag) {
        case BYTES_TAG(BUNDLE_SUPPLEMENT):
            if (bundle->events.end == start)
                bundle->events.end = bytes.at;
            else if (bundle->exact_switches.end == start)
                bundle->exact_switches.end = bytes.at;
            break;
        case BYTES_TAG(BUNDLE_PROBE_EVENT):
            extend(&bundle->events, start, bytes.at);
            break;
        case BYTES_TAG(BUNDLE_EXACT_SWITCH):
            extend(&bundle->exact_switches, start, bytes.at);
            break;
        case BYTES_TAG(BUNDLE_DESCRIPTORS):
        case BYTES_TAG(BUNDLE_SUPPLEMENT_DESCRIPTORS):
        case BYTES_TAG(BUNDLE_TYPES):
            extend(&bundle->descriptors, start, bytes.at);
            break;
        case VARINT_TAG(BUNDLE_LOST_EVENTS):
            bundle->follows_loss = field.number != 0;
            break;
        case BYTES_TAG(BUNDLE_COMPACT_SCHED):
            bundle->columns = field.bytes;
            break;
        case VARINT_TAG(BUNDLE_FTRACE_CLOCK):
            bundle->clock = !field.number                           ? CLOCK_ID_BOOT
                            : field.number == FTRACE_CLOCK_MONO_RAW ? CLOCK_ID_MONOTONIC_RAW
                                                                    : CLOCK_ID_SEQUENCE;
            break;
        case VARINT_TAG(BUNDLE_FTRACE_TIMESTAMP):
            bundle->ftrace_time = field.number;
            break;
        case VARINT_TAG(BUNDLE_BOOT_TIMESTAMP):
            bundle->boot_time = field.number;
            bundle->has_clock_pair = true;
            break;
        case VARINT_TAG(BUNDLE_PREVIOUS_BUNDLE_END_TIMESTAMP):
            bundle->previous_end = field.number;
            break;
        default:
            break;
        }
    }
    return bytes.at == bytes.end && bundle->cpu < MAX_CPUS;
}

uint64_t bundle_first_event_time(const struct bundle *bundle)
{
    struct wire events = bundle->events;
    struct wire_field first;

    return wire_next(&events, &first) ? wire_number(first.bytes, EVENT_TIMESTAMP) : NO_TIME;
}

uint64_t bundle_first_row_time(const struct bundle *bundle)
{
    struct columns columns = {0};

    columns_open(&columns, bundle->columns);
    return MIN(columns.switches.time, columns.wakings.time);
}

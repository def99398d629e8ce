#include "reader/bundle.h"

#include "reader/columns.h"

enum {
    CPU = VARINT_TAG(1),
    LOST_EVENTS = VARINT_TAG(3),
    COMPACT_SCHED = BYTES_TAG(4),
    FTRACE_CLOCK = VARINT_TAG(5),
    FTRACE_TIMESTAMP = VARINT_TAG(6),
    BOOT_TIMESTAMP = VARINT_TAG(7),
    PREVIOUS_END = VARINT_TAG(10),

    EVENT_TIMESTAMP = VARINT_TAG(1),
};

static void extend(struct wire *run, const uint8_t *start, const uint8_t *end)
{
    if (!run->at)
        run->at = start;
    run->end = end;
}

uint32_t bundle_cpu(struct wire bytes)
{
    return (uint32_t)MIN(wire_find(bytes, CPU).number, MAX_CPUS);
}

bool bundle_parse(struct wire bytes, struct bundle *bundle)
{
    struct wire_field field;

    *bundle = (struct bundle){.cpu = bundle_cpu(bytes)};
    for (const uint8_t *start = bytes.at; wire_next(&bytes, &field); start = bytes.at) {
        if (G_LIKELY(field.tag == IN_BUNDLE_EVENT)) {
            extend(&bundle->events, start, bytes.at);
            continue;
        }
        switch (field.tag) {
        case IN_BUNDLE_SUPPLEMENT:
            bundle->events.end = bundle->events.at ? bytes.at : NULL;
            break;
        case IN_BUNDLE_EXACT_SWITCH:
            extend(&bundle->exact_switches, start, bytes.at);
            break;
        case IN_BUNDLE_DESCRIPTOR:
        case IN_BUNDLE_SUPPLEMENT_DESCRIPTOR:
            extend(&bundle->descriptors, start, bytes.at);
            break;
        case LOST_EVENTS:
            bundle->follows_loss = field.number != 0;
            break;
        case COMPACT_SCHED:
            bundle->columns = field.bytes;
            break;
        case FTRACE_CLOCK:
            bundle->clock.id = (uint32_t)field.number;
            break;
        case FTRACE_TIMESTAMP:
            bundle->clock.ftrace_time = field.number;
            break;
        case BOOT_TIMESTAMP:
            bundle->clock.boot_time = field.number;
            bundle->clock.has_pair = true;
            break;
        case PREVIOUS_END:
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
    const struct wire first = wire_find(bundle->events, IN_BUNDLE_EVENT).bytes;

    return first.at ? wire_find(first, EVENT_TIMESTAMP).number : NO_TIME;
}

uint64_t bundle_first_row_time(const struct bundle *bundle)
{
    struct columns columns = {0};

    columns_open(&columns, bundle->columns);
    return MIN(columns.switches.time, columns.wakings.time);
}

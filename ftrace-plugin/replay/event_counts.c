#include "replay/event_counts.h"

enum {
    ID_COUNT = 8192, /* more than a kernel has; events with later ids are all kept */
    /* Beyond this, a second pass over the pages costs more than it saves. */
    SMALL_RECORDING = 16 << 20,
    USUAL_COMPRESSION_RATIO = 4,
    MIN_PAGE_COST = 256,
};

bool count_events(PageStream *stream, uint64_t *counts, uint32_t id_count, uint64_t *budget)
{
    struct streamed_page next;
    struct record record;

    while (page_stream_next(stream, &next)) {
        const uint64_t cost = MAX((uint64_t)(next.page.end - next.page.at), MIN_PAGE_COST);

        if (cost > *budget)
            return false;
        *budget -= cost;
        while (page_next(&next.page, &record))
            if (load16(record.bytes) < id_count)
                counts[load16(record.bytes)]++;
    }
    return true;
}

static bool count_if_small(const struct recording *recording, uint64_t *counts)
{
    uint64_t budget = SMALL_RECORDING;
    uint64_t likely_size = 0;

    for (guint i = 0; i < recording->runs->len; i++) {
        const struct page_run *run = recording_run(recording, i);

        likely_size +=
            MIN(run->size, recording->file_size) * (run->compression ? USUAL_COMPRESSION_RATIO : 1);
        if (likely_size > SMALL_RECORDING)
            return false;
    }
    for (guint i = 0; i < recording->runs->len; i++) {
        g_autoptr(PageStream) stream =
            page_stream_new(recording, recording_run(recording, i), 1, NULL);

        if (!count_events(stream, counts, ID_COUNT, &budget))
            return false;
    }
    return true;
}

static bool may_occur(const char *format, const uint64_t *counts)
{
    const char *label = strstr(format, "\nID:");
    const uint64_t id = label ? g_ascii_strtoull(label + strlen("\nID:"), NULL, 10) : ID_COUNT;

    return id >= ID_COUNT || counts[id];
}

void drop_absent_events(const struct recording *recording, GPtrArray *events)
{
    uint64_t counts[ID_COUNT] = {0};

    if (!recording->is_snapshot && count_if_small(recording, counts))
        for (guint i = events->len; i-- > 0;)
            if (!may_occur(g_hash_table_lookup(recording->formats, events->pdata[i]), counts))
                g_ptr_array_remove_index(events, i);
}

#include "replay/merger.h"

#include "replay/event_counts.h"

enum {
    USUAL_CAPACITY = 32 * 1024,
    MAX_RECORD_HEADER = 8,
    NO_SUCH_ID = UINT16_MAX,
};

enum head {
    HEAD_RECORD,
    HEAD_LOSS,
    HEAD_DAMAGE,
    HEAD_END,
};

struct input {
    PageStream *stream;
    struct streamed_page current;
    enum head head;
    struct record record; /* with its final time, which a loss or damage has too */
    bool *follows;        /* by id: whether another instance leads; or NULL */
};

struct merger {
    struct time_map times;
    struct copy_ids copy_ids;
    uint64_t copy_count;
    uint8_t *page; /* NULL where the one stream's pages serve as they are */
    size_t capacity;
    guint count;
    struct input inputs[];
};

/* In halves, which round as trace-cmd's do. */
static uint64_t final_time(const struct time_map *times, uint64_t time)
{
    if (times->multiplier)
        time = ((time & UINT32_MAX) * times->multiplier >> times->shift) +
               ((time >> 32) * times->multiplier << (32 - times->shift));
    return time + times->offset;
}

static void next_page(const Merger *merger, struct input *input)
{
    struct page *page = &input->current.page;

    do {
        if (page->is_damaged) {
            page->is_damaged = false;
            input->head = HEAD_DAMAGE;
            return;
        }
        if (!page_stream_next(input->stream, &input->current)) {
            input->head = HEAD_END;
            return;
        }
        if (page->follows_loss) {
            input->record.time = MAX(input->record.time, final_time(&merger->times, page->time));
            input->head = HEAD_LOSS;
            return;
        }
    } while (page->at == page->end);
}

static inline void advance(const Merger *merger, struct input *input)
{
    struct record record;

    input->head = HEAD_RECORD;
    while (!page_next(&input->current.page, &record)) {
        next_page(merger, input);
        if (input->head != HEAD_RECORD)
            return;
    }
    record.time = final_time(&merger->times, record.time);
    input->record = record;
}

/* The leader has the most records, so that a filtered instance does not hide a whole one. Instances
 * start one after another, so a near tie goes to the first, and thus the same way on every CPU. */
static void choose_leader(Merger *merger, const uint64_t *counts, uint32_t id)
{
    const size_t stride = merger->copy_ids.count;
    uint64_t most = 0;
    guint leader = 0;

    for (guint i = 0; i < merger->count; i++)
        most = MAX(most, counts[i * stride + id]);
    while (counts[leader * stride + id] < most - most / 10)
        leader++;
    for (guint i = 0; i < merger->count; i++)
        merger->inputs[i].follows[id] = i != leader;
}

static void choose_leaders(Merger *merger, const struct merger_setup *setup,
                           const struct page_run *runs)
{
    const uint32_t id_count = merger->copy_ids.count;
    g_autofree uint64_t *counts = g_new0(uint64_t, (size_t)merger->count * id_count);

    for (guint i = 0; i < merger->count; i++) {
        g_autoptr(PageStream) stream =
            page_stream_new(setup->recording, &runs[i], merger->count, setup->is_cancelled);

        count_events(stream, counts + (size_t)i * id_count, id_count, &(uint64_t){UINT64_MAX});
        merger->inputs[i].follows = g_new0(bool, id_count);
    }
    for (uint32_t id = 0; id < id_count; id++)
        if (merger->copy_ids.of[id])
            choose_leader(merger, counts, id);
}

Merger *merger_new(const struct merger_setup *setup, const struct page_run *runs, guint count)
{
    const struct recording *recording = setup->recording;
    Merger *merger = g_malloc0(sizeof *merger + count * sizeof(struct input));

    merger->times = recording->times;
    merger->copy_ids = *setup->copy_ids;
    merger->count = count;
    merger->capacity = USUAL_CAPACITY;
    for (guint i = 0; i < count; i++) {
        merger->inputs[i].stream = page_stream_new(recording, &runs[i], count, setup->is_cancelled);
        merger->capacity = MAX(merger->capacity, runs[i].page_size + MAX_RECORD_HEADER);
    }
    /* A page may hold absolute times, so even an offset means writing it anew. */
    if (!recording->has_several_instances && !merger->times.multiplier && !merger->times.offset)
        return merger;
    merger->page = g_malloc0(merger->capacity + PAGE_SLACK);
    if (count > 1 && merger->copy_ids.of)
        choose_leaders(merger, setup, runs);
    for (guint i = 0; i < count; i++)
        advance(merger, &merger->inputs[i]);
    return merger;
}

void merger_free(Merger *merger)
{
    for (guint i = 0; i < merger->count; i++) {
        page_stream_free(merger->inputs[i].stream);
        g_free(merger->inputs[i].follows);
    }
    g_free(merger->page);
    g_free(merger);
}

static struct input *earliest(Merger *merger)
{
    struct input *found = NULL;

    for (struct input *input = merger->inputs; input < merger->inputs + merger->count; input++)
        if (input->head != HEAD_END && (!found || input->record.time < found->record.time))
            found = input;
    return found;
}

static uint16_t final_id(Merger *merger, const struct input *input)
{
    const uint16_t id = load16(input->record.bytes);

    if (!merger->copy_ids.of)
        return id;
    /* An event that has no layout must not pass for a copy. */
    if (id >= merger->copy_ids.count)
        return NO_SUCH_ID;
    if (!input->follows || !input->follows[id])
        return id;
    merger->copy_count++;
    return merger->copy_ids.of[id];
}

static uint8_t *append(uint8_t *at, const struct record *record, uint16_t id, uint64_t delta)
{
    const bool is_small = record->length <= LAST_SMALL_RECORD_TYPE * 4;
    const uint32_t header[] = {(uint32_t)delta << RECORD_TYPE_BITS |
                                   (is_small ? record->length / 4 : 0),
                               record->length + 4};

    memcpy(at, header, sizeof header);
    at += is_small ? sizeof header[0] : sizeof header;
    memcpy(at, record->bytes, record->length);
    memcpy(at, &id, sizeof id);
    return at + record->length;
}

/* The page ends at a gap, or where a time does not fit a record's header. */
static uint8_t *fill_page(Merger *merger, struct input *input)
{
    const uint8_t *const end = merger->page + merger->capacity;
    uint8_t *at = merger->page;
    uint64_t time = input->record.time;

    do {
        at = append(at, &input->record, final_id(merger, input), input->record.time - time);
        time = input->record.time;
        advance(merger, input);
        input = earliest(merger);
    } while (input && input->head == HEAD_RECORD &&
             (input->record.time - time) >> RECORD_DELTA_BITS == 0 &&
             input->record.length + MAX_RECORD_HEADER <= (size_t)(end - at));
    return at;
}

bool merger_next(Merger *merger, struct streamed_page *next)
{
    if (!merger->page)
        return page_stream_next(merger->inputs[0].stream, next);
    struct input *input = earliest(merger);
    if (!input)
        return false;
    *next = (struct streamed_page){
        .page = {.at = merger->page, .end = merger->page, .time = input->record.time}};
    if (input->head == HEAD_RECORD) {
        next->page.end = fill_page(merger, input);
        return true;
    }
    next->page.is_damaged = input->head == HEAD_DAMAGE;
    next->page.follows_loss = input->head == HEAD_LOSS;
    next->page.lost_count = input->current.page.lost_count;
    next->is_count_known = input->current.is_count_known;
    advance(merger, input);
    return true;
}

int merger_error(const Merger *merger)
{
    int error = 0;

    for (guint i = 0; i < merger->count && !error; i++)
        error = page_stream_error(merger->inputs[i].stream);
    return error;
}

uint64_t merger_copy_count(const Merger *merger)
{
    return merger->copy_count;
}

#include "spans/pairing.h"

struct pairing {
    GHashTable *open; /* a set of struct open_span, by key */
    GQueue by_age;
    size_t bytes;
    size_t max_bytes;
    uint64_t gap_until;
    struct pairing_losses losses;
};

static guint hash_key(const void *data)
{
    const struct span_key *key = data;
    uint64_t hash = (uintptr_t)key->span;

    for (size_t i = 0; i < SPAN_KEY_WORDS; i++)
        hash = ((hash ^ hash >> 32) + key->words[i]) * UINT64_C(0x9e3779b97f4a7c15);
    return (guint)(hash >> 32);
}

static gboolean is_same_key(const void *left, const void *right)
{
    const struct span_key *a = left;
    const struct span_key *b = right;

    return a->span == b->span && memcmp(a->words, b->words, sizeof a->words) == 0;
}

struct pairing *pairing_new(size_t max_bytes)
{
    struct pairing *pairing = g_new0(struct pairing, 1);

    pairing->open = g_hash_table_new_full(hash_key, is_same_key, g_free, NULL);
    pairing->max_bytes = max_bytes;
    return pairing;
}

void pairing_free(struct pairing *pairing)
{
    g_hash_table_unref(pairing->open);
    g_free(pairing);
}

static void close_span(struct pairing *pairing, struct open_span *open, enum span_outcome outcome,
                       const struct queued_event *end)
{
    open->key.span->close(open->key.span, open, outcome, end);
    pairing->bytes -= open->size;
    g_queue_unlink(&pairing->by_age, &open->link);
    g_hash_table_remove(pairing->open, open);
}

static bool spans_gap(const struct pairing *pairing, const struct open_span *open)
{
    return open->begin.record.time < pairing->gap_until;
}

void *pairing_begin(struct pairing *pairing, const struct span_key *key,
                    const struct queued_event *begin, size_t size, bool keeps_record)
{
    const uint32_t length = keeps_record ? begin->record.length : 0;
    const size_t whole_size = size + (length ? length + sizeof(uint64_t) : 0);
    struct open_span *open = pairing_find(pairing, key);

    if (open)
        pairing_cancel(pairing, open);
    for (; pairing->by_age.head && pairing->bytes + whole_size > pairing->max_bytes;
         pairing->losses.to_limit++)
        close_span(pairing, pairing->by_age.head->data, SPAN_LOST, NULL);

    open = g_malloc0(whole_size);
    *open = (struct open_span){*key, *begin, {.data = open}, whole_size};
    open->begin.record.bytes = memcpy((uint8_t *)open + size, begin->record.bytes, length);
    open->begin.record.length = length;
    pairing->bytes += whole_size;
    g_queue_push_tail_link(&pairing->by_age, &open->link);
    g_hash_table_add(pairing->open, open);
    return open;
}

void *pairing_find(const struct pairing *pairing, const struct span_key *key)
{
    return g_hash_table_lookup(pairing->open, key);
}

void pairing_end(struct pairing *pairing, struct open_span *open, const struct queued_event *end)
{
    /* It was still being written when its CPU was read, and its key has begun again since. */
    if (end->record.time < open->begin.record.time)
        return;
    pairing->losses.to_gaps += spans_gap(pairing, open);
    close_span(pairing, open, spans_gap(pairing, open) ? SPAN_LOST : SPAN_ENDED, end);
}

void pairing_cancel(struct pairing *pairing, struct open_span *open)
{
    close_span(pairing, open, spans_gap(pairing, open) ? SPAN_LOST : SPAN_CANCELLED, NULL);
}

void pairing_note_gap(void *data, uint64_t until)
{
    struct pairing *pairing = data;

    pairing->gap_until = MAX(pairing->gap_until, until);
}

void pairing_finish(struct pairing *pairing)
{
    while (pairing->by_age.head) {
        struct open_span *open = pairing->by_age.head->data;

        close_span(pairing, open, spans_gap(pairing, open) ? SPAN_LOST : SPAN_UNFINISHED, NULL);
    }
}

struct pairing_losses pairing_take_losses(struct pairing *pairing)
{
    const struct pairing_losses losses = pairing->losses;

    pairing->losses = (struct pairing_losses){0};
    return losses;
}

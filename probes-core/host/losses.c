#include "host/losses.h"

#include "output/writer.h"

#include <inttypes.h>
#include <pthread.h>

struct loss {
    const char *source;
    char *stage;
    int32_t cpu;
    uint64_t total;
    bool is_inexact;
    bool needs_mark;
    uint64_t marked;
    uint64_t unmarked_since;
};

struct losses {
    pthread_mutex_t lock;
    GArray *entries;
    struct track_set *tracks;
};

static void clear_loss(void *loss)
{
    g_free(((struct loss *)loss)->stage);
}

struct losses *losses_new(struct track_set *tracks)
{
    struct losses *losses = g_new0(struct losses, 1);

    pthread_mutex_init(&losses->lock, NULL);
    losses->entries = g_array_new(false, false, sizeof(struct loss));
    g_array_set_clear_func(losses->entries, clear_loss);
    losses->tracks = tracks;
    return losses;
}

void losses_free(struct losses *losses)
{
    g_array_unref(losses->entries);
    pthread_mutex_destroy(&losses->lock);
    g_free(losses);
}

static struct loss *loss_at(const struct losses *losses, guint index)
{
    return &g_array_index(losses->entries, struct loss, index);
}

static struct loss *find_or_add(struct losses *losses, const char *source, int32_t cpu,
                                const char *stage)
{
    for (guint i = 0; i < losses->entries->len; i++) {
        struct loss *loss = loss_at(losses, i);

        if (loss->cpu == cpu && loss->source == source && strcmp(loss->stage, stage) == 0)
            return loss;
    }
    const struct loss added = {.source = source, .stage = g_strdup(stage), .cpu = cpu};
    g_array_append_val(losses->entries, added);
    return loss_at(losses, losses->entries->len - 1);
}

void losses_add(struct losses *losses, const char *source, uint64_t time, int32_t cpu,
                const char *stage, uint64_t count)
{
    pthread_mutex_lock(&losses->lock);
    struct loss *loss = find_or_add(losses, source, cpu, stage);
    if (!loss->needs_mark)
        loss->unmarked_since = time;
    loss->needs_mark = true;
    loss->is_inexact |= count == 0;
    loss->total += count;
    pthread_mutex_unlock(&losses->lock);
}

void losses_add_refusals(struct losses *losses, struct memory_store *store)
{
    const struct refusals refusals = store ? memory_store_refusals(store) : (struct refusals){0};

    if (refusals.since)
        losses_add(losses, "session", refusals.since, PROBESD_NO_CPU, "full DISCARD buffer",
                   refusals.events);
}

static void mark(struct losses *losses, struct loss *loss, struct probesd_writer *writer)
{
    const struct probesd_argument arguments[] = {
        {.name = "source", .text = loss->source},
        {.name = "stage", .text = loss->stage},
        {.name = "cpu", .number = loss->cpu},
        {.name = "count", .number = (int64_t)(loss->total - loss->marked)},
    };

    track_write_event(writer, track_set_get(losses->tracks, "Lost data", PROBESD_TRACK_SLICES),
                      loss->unmarked_since, PROBESD_INSTANT, "lost", arguments,
                      G_N_ELEMENTS(arguments));
    /* If the mark itself found no room, the next one covers this loss too. */
    if (!writer_of(writer)->has_gap) {
        loss->marked = loss->total;
        loss->needs_mark = false;
    }
}

void losses_mark(struct losses *losses, struct probesd_writer *writer)
{
    pthread_mutex_lock(&losses->lock);
    for (guint i = 0; i < losses->entries->len; i++)
        if (loss_at(losses, i)->needs_mark)
            mark(losses, loss_at(losses, i), writer);
    pthread_mutex_unlock(&losses->lock);
}

GPtrArray *losses_describe(struct losses *losses)
{
    GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);

    pthread_mutex_lock(&losses->lock);
    for (guint i = 0; i < losses->entries->len; i++) {
        const struct loss *loss = loss_at(losses, i);
        g_autofree char *place =
            loss->cpu == PROBESD_NO_CPU ? g_strdup("") : g_strdup_printf(" on CPU %d", loss->cpu);

        g_autofree char *count =
            loss->total
                ? g_strdup_printf("%s%" PRIu64, loss->is_inexact ? "more than " : "", loss->total)
                : g_strdup("an unknown number of");

        g_ptr_array_add(sentences, g_strdup_printf("%s: lost %s events%s: %s", loss->source, count,
                                                   place, loss->stage));
    }
    pthread_mutex_unlock(&losses->lock);
    return sentences;
}

uint64_t losses_total(struct losses *losses)
{
    uint64_t total = 0;

    pthread_mutex_lock(&losses->lock);
    for (guint i = 0; i < losses->entries->len; i++)
        total += loss_at(losses, i)->total + loss_at(losses, i)->is_inexact;
    pthread_mutex_unlock(&losses->lock);
    return total;
}

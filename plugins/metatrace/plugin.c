/* perfetto.metatrace: what probesd itself is doing. There is one ring for the process, and every
 * session that has this source gets its records. */
#include "lib/payload_packet.h"
#include "metatrace/ring.h"
#include "trace_fields.h"

#include <errno.h>
#include <glib.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    FRAMING_ROOM = 128,
    DRAIN_PERIOD_MS = 500,
};

struct metatrace {
    struct probesd_source *source;
    uint32_t tags;
    uint64_t start_time;
};

/* These outlive every session, because a thread may be recording at any moment. */
static struct meta_ring ring;
static int wake_fd = -1;

static GSList *listeners;

static void record(const char *name, uint64_t time, int64_t value, bool is_counter)
{
    static _Thread_local int32_t thread;

    if (!thread)
        thread = gettid();
    if (meta_ring_push(&ring, &(struct meta_record){name, time, value, thread, is_counter}))
        eventfd_write(wake_fd, 1);
}

static void write_record(const struct meta_record *record, void *data G_GNUC_UNUSED)
{
    for (const GSList *link = listeners; link; link = link->next) {
        const struct metatrace *listener = link->data;
        struct probesd_writer *writer = listener->source->writer;

        if (record->time < listener->start_time)
            continue;
        uint8_t *payload = begin_payload(writer, FRAMING_ROOM + strlen(record->name), record->time,
                                         PACKET_METATRACE);
        probesd_put_string(writer,
                           record->is_counter ? METATRACE_COUNTER_NAME : METATRACE_EVENT_NAME,
                           record->name);
        probesd_put_int(
            writer, record->is_counter ? METATRACE_COUNTER_VALUE : METATRACE_DURATION_NS,
            record->is_counter ? CLAMP(record->value, INT32_MIN, INT32_MAX) : record->value);
        probesd_put_int(writer, METATRACE_THREAD_ID, record->thread);
        end_payload(writer, payload);
    }
}

static void flag_overruns(struct probesd_source *source, uint64_t count)
{
    uint8_t *payload =
        begin_payload(source->writer, FRAMING_ROOM, probesd_now(source), PACKET_METATRACE);

    probesd_put_uint(source->writer, METATRACE_HAS_OVERRUNS, true);
    end_payload(source->writer, payload);
    source->host->report_loss(source, probesd_now(source), PROBESD_NO_CPU, "metatrace ring", count);
}

static void drain(struct probesd_source *source G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
    eventfd_t wakes;

    eventfd_read(wake_fd, &wakes);
    const uint64_t overruns = meta_ring_drain(&ring, write_record, NULL);
    for (const GSList *link = listeners; overruns && link; link = link->next)
        flag_overruns(((const struct metatrace *)link->data)->source, overruns);
}

static void update_tags(const struct probesd_host *host)
{
    uint32_t tags = 0;

    for (const GSList *link = listeners; link; link = link->next)
        tags |= ((const struct metatrace *)link->data)->tags;
    host->record_metatrace(tags, record);
}

static int start(struct probesd_source *source, void *state)
{
    struct metatrace *metatrace = state;

    if (wake_fd < 0 && (wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
        return probesd_fail(source, -EIO, "cannot make an event descriptor: %s", g_strerror(errno));
    *metatrace = (struct metatrace){.source = source, .start_time = probesd_now(source)};
    PROBESD_FOR_EACH (tag, source->options, "tags")
        metatrace->tags |= (uint32_t)tag->integer;
    if (!metatrace->tags)
        metatrace->tags = UINT32_MAX;
    listeners = g_slist_prepend(listeners, metatrace);
    source->host->watch_fd(source, wake_fd, drain, NULL);
    source->host->watch_timer(source, DRAIN_PERIOD_MS, drain, NULL);
    update_tags(source->host);
    return 0;
}

static int flush(struct probesd_source *source, void *state, uint64_t ticket G_GNUC_UNUSED)
{
    drain(source, state);
    return 0;
}

static void leave(struct probesd_source *source, void *state)
{
    listeners = g_slist_remove(listeners, state);
    update_tags(source->host);
}

static int stop(struct probesd_source *source, void *state, uint64_t ticket G_GNUC_UNUSED)
{
    drain(source, state);
    leave(source, state);
    return 0;
}

const struct probesd_plugin probesd_plugin_entry = {
    .size = sizeof(struct probesd_plugin),
    .abi_major = PROBESD_ABI_MAJOR,
    .name = "perfetto.metatrace",
    .help = "What probesd itself spends its time on",
    .options = PROBESD_OPTIONS(PROBESD_OPTION(
        "tags", PROBESD_ENUM, .flags = PROBESD_REPEATED, .help = "Only these parts",
        .choices = PROBESD_CHOICES({"HOST", PROBESD_META_HOST}, {"FTRACE", PROBESD_META_FTRACE},
                                   {"PLUGINS", PROBESD_META_PLUGINS}))),
    .state_size = sizeof(struct metatrace),
    .flags = PROBESD_OBSERVER,
    .min_host_size = sizeof(struct probesd_host),
    .start = start,
    .flush = flush,
    .stop = stop,
    .destroy = leave,
};

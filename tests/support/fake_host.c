#include "support/fake_host.h"

#include "lib/nearest.h"
#include "output/interner.h"
#include "output/writer.h"
#include "services/services.h"
#include "trace_fields.h"

enum {
    ENVELOPE_ROOM = 32
};

struct fake_writer {
    struct writer base; /* the services keep their state in it */
    FakeHost *host;
    uint32_t sequence_id;
    uint32_t attempts;
    uint8_t *packet;
    bool must_clear;
};

static FakeHost *host_of(struct probesd_source *source)
{
    return (FakeHost *)source;
}

static uint64_t now(void)
{
    return 1000000000;
}

G_GNUC_PRINTF(2, 0)
static void add_message(struct probesd_source *source, const char *format, va_list arguments)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&host_of(source)->lock);

    g_string_append_vprintf(host_of(source)->messages, format, arguments);
    g_string_append_c(host_of(source)->messages, '\n');
}

G_GNUC_PRINTF(3, 0)
static void add_log(struct probesd_source *source, enum probesd_log_level level G_GNUC_UNUSED,
                    const char *format, va_list arguments)
{
    add_message(source, format, arguments);
}

static void add_to(FakeHost *host, uint64_t *sum, uint64_t count)
{
    g_mutex_lock(&host->lock);
    *sum += count;
    g_mutex_unlock(&host->lock);
}

static void report_loss(struct probesd_source *source, uint64_t time G_GNUC_UNUSED,
                        int32_t cpu G_GNUC_UNUSED, const char *stage G_GNUC_UNUSED, uint64_t count)
{
    add_to(host_of(source), &host_of(source)->lost_count, count);
}

static void count_events(struct probesd_writer *public, uint64_t count,
                         uint64_t until G_GNUC_UNUSED)
{
    FakeHost *host = ((struct fake_writer *)public)->host;

    add_to(host, &host->counted_events, count);
}

static void finish(struct probesd_source *source)
{
    g_async_queue_push(host_of(source)->finishing, source);
}

void fake_host_await_finish(FakeHost *host)
{
    g_async_queue_pop(host->finishing);
}

static struct probesd_writer *new_writer(struct probesd_source *source)
{
    FakeHost *host = host_of(source);
    struct fake_writer *writer = g_new(struct fake_writer, 1);

    *writer = (struct fake_writer){.base.public.host = source->host,
                                   .host = host,
                                   .sequence_id = host->writers->len + 2,
                                   .must_clear = true};
    g_ptr_array_add(host->writers, writer);
    return &writer->base.public;
}

static bool begin_packet(struct probesd_writer *public, size_t room)
{
    struct fake_writer *writer = (struct fake_writer *)public;
    const uint32_t period = writer->host->refusal_period;
    uint8_t bytes[2 * ENVELOPE_ROOM];
    struct probesd_writer envelope = {.cursor = bytes, .limit = bytes + sizeof bytes};

    g_assert(!writer->packet);
    if (room > PROBESD_MAX_PACKET_SIZE || (period && ++writer->attempts % period == 0)) {
        writer->must_clear = true;
        return false;
    }
    probesd_put_uint(&envelope, PACKET_SEQUENCE_ID, writer->sequence_id);
    if (writer->must_clear)
        probesd_put_uint(&envelope, PACKET_SEQUENCE_FLAGS, SEQUENCE_STATE_CLEARED);
    public->epoch += writer->must_clear;
    writer->must_clear = false;

    const size_t size = (size_t)(envelope.cursor - bytes);
    room = MIN(room + writer->host->spare_room, PROBESD_MAX_PACKET_SIZE);
    writer->packet = g_malloc(size + room);
    public->cursor = mempcpy(writer->packet, bytes, size);
    public->limit = public->cursor + room;
    return true;
}

static bool end_packet(struct probesd_writer *public)
{
    struct fake_writer *writer = (struct fake_writer *)public;
    FakeHost *host = writer->host;
    g_autofree uint8_t *packet = g_steal_pointer(&writer->packet);
    const uint8_t *end = g_steal_pointer(&public->cursor);
    uint8_t header[ENVELOPE_ROOM];

    if (!end) {
        add_to(host, &host->spoilt_packets, packet != NULL);
        writer->must_clear = true;
        return false;
    }
    g_assert(end >= packet && end <= public->limit);
    const uint8_t *header_end = probesd_encode_varint(
        probesd_encode_tag(header, TRACE_PACKET, PROBESD_WIRE_BYTES), (size_t)(end - packet));
    g_mutex_lock(&host->lock);
    g_byte_array_append(host->trace, header, (guint)(header_end - header));
    g_byte_array_append(host->trace, packet, (guint)(end - packet));
    g_mutex_unlock(&host->lock);
    return true;
}

static void commit(struct probesd_writer *public)
{
    g_assert(!((struct fake_writer *)public)->packet);
}

static bool has_subscribers(struct probesd_source *source G_GNUC_UNUSED,
                            const char *topic G_GNUC_UNUSED)
{
    return true;
}

/* An event on a track is kept as a message. */
static void add_event(struct probesd_writer *public,
                      const struct probesd_track *track G_GNUC_UNUSED, uint64_t time G_GNUC_UNUSED,
                      enum probesd_event_kind kind G_GNUC_UNUSED, const char *name,
                      const struct probesd_argument *arguments, size_t count)
{
    struct probesd_source *source = &((struct fake_writer *)public)->host->source;

    for (size_t i = 0; i < count; i++)
        probesd_log(source, PROBESD_LOG_INFO, "%s: %s %s", name, arguments[i].name,
                    arguments[i].text ? arguments[i].text : "");
}

/* What follows has no effect here. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */
static void declare_replay(struct probesd_source *source)
{
}

static const struct probesd_track *track(struct probesd_source *source, const char *name,
                                         enum probesd_track_kind kind)
{
    return NULL;
}

static struct probesd_watch *watch_timer(struct probesd_source *source, uint32_t period_ms,
                                         probesd_watch_fn *callback, void *data)
{
    return (struct probesd_watch *)source;
}

static struct probesd_watch *watch_fd(struct probesd_source *source, int fd,
                                      probesd_watch_fn *callback, void *data)
{
    return (struct probesd_watch *)source;
}

static void cancel_watch(struct probesd_watch *watch)
{
}

static void subscribe(struct probesd_source *source, const char *topic, probesd_topic_fn *callback)
{
}

static void publish(struct probesd_source *source, const char *topic, const void *message,
                    size_t size)
{
}

static void trigger(struct probesd_source *source, const char *name)
{
}
/* NOLINTEND(misc-unused-parameters) */
#pragma GCC diagnostic pop

/* With a fixed key, so that two hosts' traces can be compared. */
static void get_pointer_hash(struct probesd_source *source G_GNUC_UNUSED, uint32_t pointer_size,
                             uint64_t kernel_address, struct probesd_pointer_hash *hash)
{
    uint64_t key[] = {0x243f6a8885a308d3, 0x13198a2e03707345, 0xa4093822299f31d1};

    pointer_hash_init(hash, key, pointer_size, kernel_address);
}

static const void *get_service(struct probesd_source *source G_GNUC_UNUSED, const char *name,
                               uint32_t revision)
{
    static const struct probesd_pointer_hash_service hashing = {sizeof hashing, get_pointer_hash};

    return service_find(name, revision, &hashing);
}

static void free_writer(void *writer)
{
    interner_free(((struct fake_writer *)writer)->base.interner);
    g_free(writer);
}

static const struct probesd_host table = {
    .size = sizeof table,
    .now = now,
    .log = add_log,
    .fail = add_message,
    .nearest_name = nearest_name,
    .report_loss = report_loss,
    .declare_replay = declare_replay,
    .finish = finish,
    .new_writer = new_writer,
    .begin_packet = begin_packet,
    .end_packet = end_packet,
    .commit = commit,
    .track = track,
    .event = add_event,
    .watch_timer = watch_timer,
    .watch_fd = watch_fd,
    .cancel_watch = cancel_watch,
    .subscribe = subscribe,
    .has_subscribers = has_subscribers,
    .publish = publish,
    .trigger = trigger,
    .count_events = count_events,
    .get_service = get_service,
};

FakeHost *fake_host_new(const struct probesd_value *options)
{
    FakeHost *host = g_new(FakeHost, 1);

    *host = (FakeHost){.source = {.size = sizeof host->source, .host = &table, .options = options},
                       .trace = g_byte_array_new(),
                       .messages = g_string_new(NULL),
                       .writers = g_ptr_array_new_with_free_func(free_writer)};
    g_mutex_init(&host->lock);
    host->finishing = g_async_queue_new();
    host->source.writer = new_writer(&host->source);
    return host;
}

void fake_host_free(FakeHost *host)
{
    g_ptr_array_unref(host->writers);
    g_byte_array_unref(host->trace);
    g_string_free(host->messages, true);
    g_mutex_clear(&host->lock);
    g_async_queue_unref(host->finishing);
    g_free(host);
}

bool fake_hosts_agree(const FakeHost *one, const FakeHost *other)
{
    const guint size = one->trace->len;

    return size == other->trace->len &&
           (!size || memcmp(one->trace->data, other->trace->data, size) == 0);
}

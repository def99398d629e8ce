#include "traced/producer.h"

#include "lib/log.h"
#include "lib/message_init.h"
#include "output/tracks.h"
#include "traced/address.h"
#include "traced/traced_session.h"

enum {
    RETRY_MS = 500,
    ANSWER_MS = 2000,
    PAGE_SIZE_HINT = 32 * 1024,
    /* The service is deaf while it writes its file. Pages that are not needed are never touched. */
    MEMORY_SIZE_HINT = 16 * 1024 * 1024,
    SCRAPING_DISABLED = 2,
    FLUSH_REASON_MASK = 0xf,
    FLUSH_FOR_STOP = 2,
    FLUSH_FOR_CLONE = 3,
};

struct flush {
    struct producer *producer;
    uint64_t request;
    guint pending;
    bool is_complete;
};

struct producer {
    const struct registry *registry;
    struct producer_settings settings;
    guint retry;
    guint answer_deadline;
    char *last_trouble; /* so that each is told once */
    bool is_shutting_down;

    /* While it is connected. */
    struct traced_connection *connection;
    uint64_t command_stream;
    GQueue flushes;
};

/* An acknowledgement stands for all earlier requests too, so they go in order. */
static void on_flushed(void *data, bool is_complete)
{
    struct flush *flush = data;
    struct producer *producer = flush->producer;

    flush->pending--;
    flush->is_complete &= is_complete;
    while ((flush = g_queue_peek_head(&producer->flushes)) && !flush->pending) {
        const Traced__Commit commit = {MESSAGE_OF(traced__commit), PRESENT(flush, flush->request)};

        if (flush->is_complete)
            link_tell(producer->connection->channel.link, "CommitData", &commit.base);
        g_free(g_queue_pop_head(&producer->flushes));
    }
}

static void flush_sources(struct producer *producer, const Traced__Command__Instances *instances)
{
    g_autoptr(GPtrArray) sessions = traced_sessions_find(producer->connection, instances);
    struct flush *flush = g_new(struct flush, 1);
    const uint64_t reason = instances->flags & FLUSH_REASON_MASK;

    *flush = (struct flush){producer, instances->request, sessions->len + 1, true};
    g_queue_push_tail(&producer->flushes, flush);
    for (guint i = 0; i < sessions->len; i++) {
        /* The trace is about to be read, and a ring may have overwritten its beginning. */
        if (reason == FLUSH_FOR_STOP || reason == FLUSH_FOR_CLONE)
            traced_sessions_repeat(producer->connection, sessions->pdata[i]);
        session_flush(sessions->pdata[i], on_flushed, flush);
    }
    on_flushed(flush, true);
}

static void clear_sources(const struct traced_connection *connection,
                          const Traced__Command__Instances *instances)
{
    g_autoptr(GPtrArray) sessions = traced_sessions_find(connection, instances);

    for (guint i = 0; i < sessions->len; i++)
        session_describe_again(sessions->pdata[i]);
}

static bool take_memory(const struct producer *producer, const Traced__Command__Memory *memory,
                        GError **error)
{
    struct traced_connection *connection = producer->connection;
    const int fd = link_take_descriptor(connection->channel.link);

    /* Without it, whoever we see may be a relay for another machine. */
    if (fd < 0) {
        connection->is_trusted = producer->settings.trusts_service;
        return true;
    }
    struct shared_memory *mapped =
        shared_memory_map(fd, (size_t)memory->page_size_kb * 1024, error);
    if (mapped && (connection->channel.memory || connection->sessions->len)) {
        shared_memory_free(mapped);
        return fail(error, EIO, "it changed its shared memory");
    }
    return mapped && (connection->channel.memory = mapped);
}

static bool obey(struct producer *producer, const Traced__Command *command, GError **error)
{
    struct traced_connection *connection = producer->connection;

    if (command->memory)
        return take_memory(producer, command->memory, error);
    if (command->setup && !producer->is_shutting_down)
        traced_sessions_add_source(connection, command->setup->id, command->setup->config);
    else if (command->start)
        traced_sessions_start(connection, command->start->id);
    else if (command->stop)
        traced_sessions_stop(connection, command->stop->id);
    else if (command->flush)
        flush_sources(producer, command->flush);
    else if (command->clear)
        clear_sources(connection, command->clear);
    return true;
}

static bool on_reply(void *data, uint64_t request, ProtobufCBinaryData result, GError **error)
{
    struct producer *producer = data;

    if (request != producer->command_stream) {
        traced_sessions_note_reply(producer->connection, request);
        return true;
    }
    Traced__Command *command = traced__command__unpack(NULL, result.len, result.data);
    const bool ok =
        command ? obey(producer, command, error) : fail(error, EIO, "it sent a malformed command");
    traced__command__free_unpacked(command, NULL);
    return ok;
}

static void on_ready(void *data)
{
    /* Configurations that name a producer name that one. */
    static char name[] = "perfetto.traced_probes";
    static char version[] = PACKAGE_STRING;
    const Traced__Greeting greeting = {MESSAGE_OF(traced__greeting),
                                       .name = name,
                                       .version = version,
                                       PRESENT(page_size_hint, PAGE_SIZE_HINT),
                                       PRESENT(memory_size_hint, MEMORY_SIZE_HINT),
                                       PRESENT(scraping, SCRAPING_DISABLED)};
    struct producer *producer = data;
    struct link *link = producer->connection->channel.link;
    const GPtrArray *plugins = producer->registry->plugins;

    g_clear_handle_id(&producer->answer_deadline, g_source_remove);
    link_ask(link, "InitializeConnection", &greeting.base);
    producer->command_stream = link_ask(link, "GetAsyncCommand", NULL);
    for (guint i = 0; i < plugins->len; i++) {
        Traced__Registration__Source source = {
            MESSAGE_OF(traced__registration__source),
            .name = (char *)((const struct plugin *)plugins->pdata[i])->entry.name,
            PRESENT(notifies_on_start, true), PRESENT(notifies_on_stop, true),
            PRESENT(clears_state, true)};
        const Traced__Registration registration = {MESSAGE_OF(traced__registration),
                                                   .source = &source};

        link_tell(link, "RegisterDataSource", &registration.base);
    }
    g_clear_pointer(&producer->last_trouble, g_free);
    log_message("connected to traced, with %u data sources", plugins->len);
}

static void disconnect(struct producer *producer)
{
    struct traced_connection *connection = producer->connection;

    g_clear_handle_id(&producer->answer_deadline, g_source_remove);
    traced_sessions_abandon(connection);
    g_queue_clear_full(&producer->flushes, g_free);
    g_ptr_array_unref(connection->sessions);
    g_clear_pointer(&connection->channel.memory, shared_memory_free);
    link_free(connection->channel.link);
    g_clear_pointer(&producer->connection, g_free);
}

static gboolean on_retry_due(void *data);

static void retry_later(struct producer *producer, const char *trouble)
{
    if (g_strcmp0(trouble, producer->last_trouble) != 0)
        log_message("%s; trying again until it works", trouble);
    g_free(producer->last_trouble);
    producer->last_trouble = g_strdup(trouble);
    producer->retry = g_timeout_add(RETRY_MS, on_retry_due, producer);
}

static void on_closed(void *data, const char *reason)
{
    struct producer *producer = data;
    g_autofree char *trouble = g_strdup_printf(
        "lost traced%s: %s",
        producer_has_sessions(producer) ? ", and the sessions that it had" : "", reason);

    disconnect(producer);
    retry_later(producer, trouble);
}

static gboolean on_answer_due(void *data)
{
    ((struct producer *)data)->answer_deadline = 0;
    log_message("traced does not answer; it may be stopped, or the socket another program's");
    return G_SOURCE_REMOVE;
}

static bool try_to_connect(struct producer *producer, GError **error)
{
    const int socket = address_connect(producer->settings.address, error);

    if (socket < 0)
        return false;
    struct traced_connection *connection = producer->connection =
        g_new0(struct traced_connection, 1);
    connection->registry = producer->registry;
    connection->is_trusted = producer->settings.trusts_service || address_peer_is_trusted(socket);
    connection->verbose = producer->settings.verbose;
    connection->sessions = g_ptr_array_new();
    connection->channel.link =
        link_new(socket, &(struct link_owner){on_ready, on_reply, on_closed, producer});
    producer->answer_deadline = g_timeout_add(ANSWER_MS, on_answer_due, producer);
    return true;
}

static gboolean on_retry_due(void *data)
{
    struct producer *producer = data;
    g_autoptr(GError) error = NULL;

    producer->retry = 0;
    if (!try_to_connect(producer, &error))
        retry_later(producer, error->message);
    return G_SOURCE_REMOVE;
}

struct producer *producer_new(const struct registry *registry,
                              const struct producer_settings *settings, GError **error)
{
    struct producer *producer = g_new0(struct producer, 1);
    g_autoptr(GError) failure = NULL;

    tracks_share_trace();
    producer->registry = registry;
    producer->settings = *settings;
    if (try_to_connect(producer, &failure))
        return producer;
    if (failure->code == EINVAL) {
        g_propagate_error(error, g_steal_pointer(&failure));
        g_free(producer);
        return NULL;
    }
    retry_later(producer, failure->message);
    return producer;
}

void producer_free(struct producer *producer)
{
    if (producer->connection)
        disconnect(producer);
    g_clear_handle_id(&producer->retry, g_source_remove);
    g_free(producer->last_trouble);
    g_free(producer);
}

void producer_shut_down(struct producer *producer)
{
    producer->is_shutting_down = true;
    if (producer->connection)
        traced_sessions_stop_all(producer->connection);
}

bool producer_has_sessions(const struct producer *producer)
{
    return producer->connection && traced_sessions_are_running(producer->connection);
}

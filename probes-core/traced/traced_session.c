#include "traced/traced_session.h"

#include "lib/log.h"
#include "lib/message_init.h"
#include "traced/source_config.h"

#include <inttypes.h>

enum traced_phase {
    GATHERING,
    READY,
    RUNNING,
    ENDED,
};

struct instance {
    uint64_t id;
    bool awaits_start;
    bool awaits_stop;
};

struct traced_session {
    struct traced_connection *connection;
    uint64_t id; /* the service's */
    enum traced_phase phase;
    uint64_t awaited_reply;
    GArray *instances;
    json_t *json;
    uint32_t first_buffer;
    GPtrArray *notes; /* from before the trace began */
    struct session_config *config;
    struct shm_writer *writer;
    struct session *session;
    guint next_step;
};

static struct traced_session *session_at(const struct traced_connection *connection, guint index)
{
    return connection->sessions->pdata[index];
}

static struct instance *instance_at(const struct traced_session *traced, guint index)
{
    return &g_array_index(traced->instances, struct instance, index);
}

static void end_session(struct traced_session *traced)
{
    shm_writer_cancel(traced->writer);
    /* What its sources say as they go cannot reach the trace. */
    traced->phase = ENDED;
    g_clear_pointer(&traced->session, session_free);
    g_clear_pointer(&traced->config, session_config_free);
}

static void traced_session_free(struct traced_session *traced)
{
    end_session(traced);
    g_ptr_array_remove(traced->connection->sessions, traced);
    g_clear_handle_id(&traced->next_step, g_source_remove);
    shm_writer_free(traced->writer);
    g_array_unref(traced->instances);
    g_ptr_array_unref(traced->notes);
    json_decref(traced->json);
    g_free(traced);
}

/* The service has no way to tell its user of a failure, so the trace does. */
static void on_message(void *data, enum probesd_log_level level, const char *text)
{
    struct traced_session *traced = data;
    const bool is_trouble = level == PROBESD_LOG_WARNING || level == SESSION_LOG_FAULT;

    if (is_trouble || traced->connection->verbose)
        log_message("session %" PRIu64 ": %s", traced->id, text);
    if (is_trouble && traced->phase == RUNNING)
        session_note(traced->session, text);
    else if (is_trouble && traced->phase < RUNNING)
        g_ptr_array_add(traced->notes, g_strdup(text));
}

static void on_trigger(void *data, const char *name)
{
    const struct traced_session *traced = data;
    const Traced__Triggers triggers = {MESSAGE_OF(traced__triggers), .n_names = 1,
                                       .names = (char **)&name};

    link_tell(traced->connection->channel.link, "ActivateTriggers", &triggers.base);
}

static void notify(const struct traced_session *traced, const char *method,
                   const struct instance *instance)
{
    const Traced__Notice notice = {MESSAGE_OF(traced__notice), PRESENT(instance, instance->id)};

    link_tell(traced->connection->channel.link, method, &notice.base);
}

static void give_up(struct traced_session *traced, const GError *error)
{
    end_session(traced);
    on_message(traced, SESSION_LOG_FAULT, error->message);
}

static void write_notes(const struct traced_session *traced)
{
    for (guint i = 0; i < traced->notes->len; i++)
        session_note(traced->session, traced->notes->pdata[i]);
}

static void start_session(struct traced_session *traced)
{
    g_autoptr(GError) error = NULL;

    if (!session_start(traced->session, -1, &error)) {
        give_up(traced, error);
        return;
    }
    traced->phase = RUNNING;
    write_notes(traced);
}

static void stop_session(struct traced_session *traced)
{
    if (traced->phase == RUNNING)
        session_stop(traced->session);
    else
        traced->phase = ENDED;
}

/* Does what the service has asked for and is now possible. */
static gboolean step(void *data)
{
    struct traced_session *traced = data;

    traced->next_step = 0;
    for (guint i = traced->instances->len; traced->phase != GATHERING && i-- > 0;) {
        struct instance *instance = instance_at(traced, i);

        if (instance->awaits_start && traced->phase == READY)
            start_session(traced);
        if (instance->awaits_start)
            notify(traced, "NotifyDataSourceStarted", instance);
        instance->awaits_start = false;
        if (instance->awaits_stop)
            stop_session(traced);
        if (instance->awaits_stop && traced->phase == ENDED) {
            notify(traced, "NotifyDataSourceStopped", instance);
            g_array_remove_index(traced->instances, i);
        }
    }
    if (!traced->instances->len)
        traced_session_free(traced);
    else if (traced->phase == ENDED)
        end_session(traced);
    return G_SOURCE_REMOVE;
}

static void schedule_step(struct traced_session *traced)
{
    if (!traced->next_step)
        traced->next_step = g_idle_add_full(G_PRIORITY_HIGH, step, traced, NULL);
}

static void on_ended(void *data, enum status status G_GNUC_UNUSED)
{
    struct traced_session *traced = data;

    traced->phase = ENDED;
    schedule_step(traced);
}

static void set_up_session(struct traced_session *traced)
{
    const struct session_owner owner = {.message = on_message,
                                        .ended = on_ended,
                                        .data = traced,
                                        .uid =
                                            traced->connection->is_trusted ? geteuid() : (uid_t)-1,
                                        .service = {.deliver = shm_writer_deliver,
                                                    .destination = traced->writer,
                                                    .host_buffer = traced->first_buffer,
                                                    .trigger = on_trigger}};
    g_autoptr(GError) error = NULL;

    traced->phase = READY;
    traced->config =
        session_config_of_valid(traced->connection->registry, json_incref(traced->json));
    traced->config->is_restricted = !traced->connection->is_trusted;
    traced->session = session_new(traced->config, &owner, &error);
    if (!traced->session || !session_setup(traced->session, &error))
        give_up(traced, error);
    schedule_step(traced);
}

static struct traced_session *gathering_session(struct traced_connection *connection,
                                                const Traced__Placement *placement)
{
    for (guint i = 0; i < connection->sessions->len; i++)
        if (session_at(connection, i)->id == placement->session &&
            session_at(connection, i)->phase == GATHERING)
            return session_at(connection, i);
    struct traced_session *traced = g_new(struct traced_session, 1);
    *traced = (struct traced_session){
        .connection = connection,
        .id = placement->session,
        /* Nothing marks a session's last source, but the service answers only after it. */
        .awaited_reply = link_ask(connection->channel.link, "Sync", NULL),
        .instances = g_array_new(false, false, sizeof(struct instance)),
        /* Sooner than the service, which would close the trace before a late source is given up on
         * and the others' last data is handed over. */
        .json = json_pack("{s[]sI}", "data_sources", "data_source_stop_timeout_ms",
                          (json_int_t)placement->stop_timeout_ms * 3 / 4),
        .first_buffer = placement->buffer,
        .notes = g_ptr_array_new_with_free_func(g_free),
        .writer = shm_writer_new(&connection->channel),
    };
    g_ptr_array_add(connection->sessions, traced);
    return traced;
}

static bool add_to_config(const struct traced_session *traced, ProtobufCBinaryData bytes,
                          const Traced__Placement *placement, GError **error)
{
    const struct traced_connection *connection = traced->connection;
    g_autoptr(json_t) given = source_config_to_json(bytes, placement, error);
    json_t *valid = given ? config_validate_source(connection->registry, given,
                                                   connection->is_trusted, "config", error)
                          : NULL;

    if (!valid)
        return false;
    json_object_set_new(valid, "target_buffer", json_integer(placement->buffer));
    json_array_append_new(json_object_get(traced->json, "data_sources"),
                          json_pack("{so}", "config", valid));
    return true;
}

void traced_sessions_add_source(struct traced_connection *connection, uint64_t id,
                                ProtobufCBinaryData config)
{
    static const Traced__Placement nowhere = TRACED__PLACEMENT__INIT;
    Traced__Placement *unpacked = traced__placement__unpack(NULL, config.len, config.data);
    const Traced__Placement *placement = unpacked ? unpacked : &nowhere;
    struct traced_session *traced = gathering_session(connection, placement);
    g_autoptr(GError) error = NULL;

    g_array_append_vals(traced->instances, &(struct instance){.id = id}, 1);
    if (!add_to_config(traced, config, placement, &error)) {
        g_autofree char *text =
            g_strdup_printf("%s: %s; recording without it",
                            placement->name ? placement->name : "a source", error->message);

        on_message(traced, SESSION_LOG_FAULT, text);
    }
    traced__placement__free_unpacked(unpacked, NULL);
}

void traced_sessions_note_reply(const struct traced_connection *connection, uint64_t request)
{
    for (guint i = 0; i < connection->sessions->len; i++)
        if (session_at(connection, i)->phase == GATHERING &&
            session_at(connection, i)->awaited_reply == request)
            set_up_session(session_at(connection, i));
}

/* Returns the session that has the source, or NULL. */
static struct traced_session *find(const struct traced_connection *connection, uint64_t id,
                                   struct instance **instance)
{
    for (guint i = 0; i < connection->sessions->len; i++)
        for (guint k = 0; k < session_at(connection, i)->instances->len; k++)
            if ((*instance = instance_at(session_at(connection, i), k))->id == id)
                return session_at(connection, i);
    return NULL;
}

void traced_sessions_start(const struct traced_connection *connection, uint64_t id)
{
    struct instance *instance;
    struct traced_session *traced = find(connection, id, &instance);

    if (traced) {
        instance->awaits_start = true;
        schedule_step(traced);
    }
}

void traced_sessions_stop(const struct traced_connection *connection, uint64_t id)
{
    struct instance *instance;
    struct traced_session *traced = find(connection, id, &instance);

    if (traced) {
        instance->awaits_stop = true;
        schedule_step(traced);
    }
}

void traced_sessions_stop_all(const struct traced_connection *connection)
{
    for (guint i = 0; i < connection->sessions->len; i++) {
        if (session_at(connection, i)->phase == RUNNING)
            on_message(session_at(connection, i), PROBESD_LOG_WARNING,
                       "probesd is exiting, and records no more");
        stop_session(session_at(connection, i));
    }
}

bool traced_sessions_are_running(const struct traced_connection *connection)
{
    for (guint i = 0; i < connection->sessions->len; i++)
        if (session_at(connection, i)->phase == RUNNING)
            return true;
    return false;
}

void traced_sessions_abandon(struct traced_connection *connection)
{
    while (connection->sessions->len)
        traced_session_free(g_ptr_array_steal_index(connection->sessions, 0));
}

GPtrArray *traced_sessions_find(const struct traced_connection *connection,
                                const Traced__Command__Instances *instances)
{
    GPtrArray *sessions = g_ptr_array_new();
    struct instance *instance;

    for (size_t i = 0; i < instances->n_ids; i++) {
        const struct traced_session *traced = find(connection, instances->ids[i], &instance);

        if (traced && traced->phase == RUNNING &&
            !g_ptr_array_find(sessions, traced->session, NULL))
            g_ptr_array_add(sessions, traced->session);
    }
    return sessions;
}

void traced_sessions_repeat(const struct traced_connection *connection, struct session *session)
{
    session_describe_again(session);
    for (guint i = 0; i < connection->sessions->len; i++) {
        if (session_at(connection, i)->session == session) {
            write_notes(session_at(connection, i));
            shm_writer_repeat_descriptions(session_at(connection, i)->writer);
        }
    }
}

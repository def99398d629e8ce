#include "traced/traced_session.h"

#include "lib/log.h"
#include "lib/message_init.h"
#include "traced/source_config.h"

#include <inttypes.h>

enum tenant_phase {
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

struct tenant {
    struct lodging *lodging;
    uint64_t id; /* the service's */
    enum tenant_phase phase;
    uint64_t awaited_reply;
    GArray *instances;
    json_t *config;
    uint32_t first_buffer;
    GPtrArray *notes; /* from before the trace began */
    struct plan *plan;
    struct courier *courier;
    struct session *session;
    guint next_step;
};

static struct tenant *tenant_at(const struct lodging *lodging, guint index)
{
    return lodging->tenants->pdata[index];
}

static struct instance *instance_at(const struct tenant *tenant, guint index)
{
    return &g_array_index(tenant->instances, struct instance, index);
}

static void end_session(struct tenant *tenant)
{
    courier_cancel(tenant->courier);
    /* What its sources say as they go cannot reach the trace. */
    tenant->phase = ENDED;
    g_clear_pointer(&tenant->session, session_free);
    g_clear_pointer(&tenant->plan, plan_free);
}

static void tenant_free(struct tenant *tenant)
{
    end_session(tenant);
    g_ptr_array_remove(tenant->lodging->tenants, tenant);
    g_clear_handle_id(&tenant->next_step, g_source_remove);
    courier_free(tenant->courier);
    g_array_unref(tenant->instances);
    g_ptr_array_unref(tenant->notes);
    json_decref(tenant->config);
    g_free(tenant);
}

/* The service has no way to tell its user of a failure, so the trace does. */
static void on_message(void *data, enum probesd_log_level level, const char *text)
{
    struct tenant *tenant = data;
    const bool is_trouble = level == PROBESD_LOG_WARNING || level == SESSION_LOG_FAULT;

    if (is_trouble || tenant->lodging->verbose)
        log_message("session %" PRIu64 ": %s", tenant->id, text);
    if (is_trouble && tenant->phase == RUNNING)
        session_note(tenant->session, text);
    else if (is_trouble && tenant->phase < RUNNING)
        g_ptr_array_add(tenant->notes, g_strdup(text));
}

static void on_trigger(void *data, const char *name)
{
    const struct tenant *tenant = data;
    const Traced__Triggers triggers = {MESSAGE_OF(traced__triggers), .n_names = 1,
                                       .names = (char **)&name};

    link_tell(tenant->lodging->route.link, "ActivateTriggers", &triggers.base);
}

static void notify(const struct tenant *tenant, const char *method, const struct instance *instance)
{
    const Traced__Notice notice = {MESSAGE_OF(traced__notice), PRESENT(instance, instance->id)};

    link_tell(tenant->lodging->route.link, method, &notice.base);
}

static void give_up(struct tenant *tenant, const GError *error)
{
    end_session(tenant);
    on_message(tenant, SESSION_LOG_FAULT, error->message);
}

static void write_notes(const struct tenant *tenant)
{
    for (guint i = 0; i < tenant->notes->len; i++)
        session_note(tenant->session, tenant->notes->pdata[i]);
}

static void start_session(struct tenant *tenant)
{
    g_autoptr(GError) error = NULL;

    if (!session_start(tenant->session, -1, &error)) {
        give_up(tenant, error);
        return;
    }
    tenant->phase = RUNNING;
    write_notes(tenant);
}

static void stop_session(struct tenant *tenant)
{
    if (tenant->phase == RUNNING)
        session_stop(tenant->session);
    else
        tenant->phase = ENDED;
}

/* Does what the service has asked for and is now possible. */
static gboolean step(void *data)
{
    struct tenant *tenant = data;

    tenant->next_step = 0;
    for (guint i = tenant->instances->len; tenant->phase != GATHERING && i-- > 0;) {
        struct instance *instance = instance_at(tenant, i);

        if (instance->awaits_start && tenant->phase == READY)
            start_session(tenant);
        if (instance->awaits_start)
            notify(tenant, "NotifyDataSourceStarted", instance);
        instance->awaits_start = false;
        if (instance->awaits_stop)
            stop_session(tenant);
        if (instance->awaits_stop && tenant->phase == ENDED) {
            notify(tenant, "NotifyDataSourceStopped", instance);
            g_array_remove_index(tenant->instances, i);
        }
    }
    if (!tenant->instances->len)
        tenant_free(tenant);
    else if (tenant->phase == ENDED)
        end_session(tenant);
    return G_SOURCE_REMOVE;
}

static void schedule_step(struct tenant *tenant)
{
    if (!tenant->next_step)
        tenant->next_step = g_idle_add_full(G_PRIORITY_HIGH, step, tenant, NULL);
}

static void on_ended(void *data, enum status status G_GNUC_UNUSED)
{
    struct tenant *tenant = data;

    tenant->phase = ENDED;
    schedule_step(tenant);
}

static void set_up_session(struct tenant *tenant)
{
    const struct session_owner owner = {.message = on_message,
                                        .ended = on_ended,
                                        .data = tenant,
                                        .uid = tenant->lodging->is_trusted ? geteuid() : (uid_t)-1,
                                        .service = {.deliver = courier_deliver,
                                                    .courier = tenant->courier,
                                                    .host_buffer = tenant->first_buffer,
                                                    .trigger = on_trigger}};
    g_autoptr(GError) error = NULL;

    tenant->phase = READY;
    tenant->plan = plan_of_valid(tenant->lodging->registry, json_incref(tenant->config));
    tenant->plan->is_restricted = !tenant->lodging->is_trusted;
    tenant->session = session_new(tenant->plan, &owner, &error);
    if (!tenant->session || !session_setup(tenant->session, &error))
        give_up(tenant, error);
    schedule_step(tenant);
}

static struct tenant *gathering_tenant(struct lodging *lodging, const Traced__Placement *placement)
{
    for (guint i = 0; i < lodging->tenants->len; i++)
        if (tenant_at(lodging, i)->id == placement->session &&
            tenant_at(lodging, i)->phase == GATHERING)
            return tenant_at(lodging, i);
    struct tenant *tenant = g_new(struct tenant, 1);
    *tenant = (struct tenant){
        .lodging = lodging,
        .id = placement->session,
        /* Nothing marks a session's last source, but the service answers only after it. */
        .awaited_reply = link_ask(lodging->route.link, "Sync", NULL),
        .instances = g_array_new(false, false, sizeof(struct instance)),
        /* Sooner than the service, which would close the trace before a late source is given up on
         * and the others' last data is handed over. */
        .config = json_pack("{s[]sI}", "data_sources", "data_source_stop_timeout_ms",
                            (json_int_t)placement->stop_timeout_ms * 3 / 4),
        .first_buffer = placement->buffer,
        .notes = g_ptr_array_new_with_free_func(g_free),
        .courier = courier_new(&lodging->route),
    };
    g_ptr_array_add(lodging->tenants, tenant);
    return tenant;
}

static bool add_to_config(const struct tenant *tenant, ProtobufCBinaryData bytes,
                          const Traced__Placement *placement, GError **error)
{
    const struct lodging *lodging = tenant->lodging;
    g_autoptr(json_t) given = source_config_to_json(bytes, placement, error);
    json_t *valid =
        given ? plan_validate_source(lodging->registry, given, lodging->is_trusted, "config", error)
              : NULL;

    if (!valid)
        return false;
    json_object_set_new(valid, "target_buffer", json_integer(placement->buffer));
    json_array_append_new(json_object_get(tenant->config, "data_sources"),
                          json_pack("{so}", "config", valid));
    return true;
}

void tenants_add_source(struct lodging *lodging, uint64_t id, ProtobufCBinaryData config)
{
    static const Traced__Placement nowhere = TRACED__PLACEMENT__INIT;
    Traced__Placement *unpacked = traced__placement__unpack(NULL, config.len, config.data);
    const Traced__Placement *placement = unpacked ? unpacked : &nowhere;
    struct tenant *tenant = gathering_tenant(lodging, placement);
    g_autoptr(GError) error = NULL;

    g_array_append_vals(tenant->instances, &(struct instance){.id = id}, 1);
    if (!add_to_config(tenant, config, placement, &error)) {
        g_autofree char *text =
            g_strdup_printf("%s: %s; recording without it",
                            placement->name ? placement->name : "a source", error->message);

        on_message(tenant, SESSION_LOG_FAULT, text);
    }
    traced__placement__free_unpacked(unpacked, NULL);
}

void tenants_note_reply(const struct lodging *lodging, uint64_t request)
{
    for (guint i = 0; i < lodging->tenants->len; i++)
        if (tenant_at(lodging, i)->phase == GATHERING &&
            tenant_at(lodging, i)->awaited_reply == request)
            set_up_session(tenant_at(lodging, i));
}

/* Returns the tenant that has the source, or NULL. */
static struct tenant *find(const struct lodging *lodging, uint64_t id, struct instance **instance)
{
    for (guint i = 0; i < lodging->tenants->len; i++)
        for (guint k = 0; k < tenant_at(lodging, i)->instances->len; k++)
            if ((*instance = instance_at(tenant_at(lodging, i), k))->id == id)
                return tenant_at(lodging, i);
    return NULL;
}

void tenants_start(const struct lodging *lodging, uint64_t id)
{
    struct instance *instance;
    struct tenant *tenant = find(lodging, id, &instance);

    if (tenant) {
        instance->awaits_start = true;
        schedule_step(tenant);
    }
}

void tenants_stop(const struct lodging *lodging, uint64_t id)
{
    struct instance *instance;
    struct tenant *tenant = find(lodging, id, &instance);

    if (tenant) {
        instance->awaits_stop = true;
        schedule_step(tenant);
    }
}

void tenants_stop_all(const struct lodging *lodging)
{
    for (guint i = 0; i < lodging->tenants->len; i++) {
        if (tenant_at(lodging, i)->phase == RUNNING)
            on_message(tenant_at(lodging, i), PROBESD_LOG_WARNING,
                       "probesd is exiting, and records no more");
        stop_session(tenant_at(lodging, i));
    }
}

bool tenants_are_running(const struct lodging *lodging)
{
    for (guint i = 0; i < lodging->tenants->len; i++)
        if (tenant_at(lodging, i)->phase == RUNNING)
            return true;
    return false;
}

void tenants_evict(struct lodging *lodging)
{
    while (lodging->tenants->len)
        tenant_free(g_ptr_array_steal_index(lodging->tenants, 0));
}

GPtrArray *tenants_find_sessions(const struct lodging *lodging,
                                 const Traced__Command__Instances *instances)
{
    GPtrArray *sessions = g_ptr_array_new();
    struct instance *instance;

    for (size_t i = 0; i < instances->n_ids; i++) {
        const struct tenant *tenant = find(lodging, instances->ids[i], &instance);

        if (tenant && tenant->phase == RUNNING &&
            !g_ptr_array_find(sessions, tenant->session, NULL))
            g_ptr_array_add(sessions, tenant->session);
    }
    return sessions;
}

void tenants_repeat_notes(const struct lodging *lodging, const struct session *session)
{
    for (guint i = 0; i < lodging->tenants->len; i++)
        if (tenant_at(lodging, i)->session == session)
            write_notes(tenant_at(lodging, i));
}

#include "reports/analysis.h"

#include <fnmatch.h>

struct event_subscriber {
    GStrv events;
    GStrv fields;
    event_fn *take;
    void *data;
};

/* A subscriber, with its fields as one event type has them. */
struct event_route {
    event_fn *take;
    void *data;
    const struct trace_field_type **fields;
};

struct record_subscriber {
    enum record_kind kind;
    record_fn *take;
    void *data;
};

struct stretch_subscriber {
    stretch_fn *take;
    void *data;
};

struct owned_state {
    GDestroyNotify release;
    void *data;
};

struct subscriptions {
    GArray *owned;
    GArray *to_events;
    GArray *to_records;
    GArray *to_stretches;
    bool wants_every_event;
    GPtrArray *routes;    /* by type's index: a GArray of struct event_route, or NULL */
    GPtrArray *met_names; /* of the types that occurred */
    bool has_begun;
    bool has_gap;
    bool has_loss;
};

static void clear_event_subscriber(void *data)
{
    struct event_subscriber *subscriber = data;

    g_strfreev(subscriber->events);
    g_strfreev(subscriber->fields);
}

static void release_state(void *data)
{
    const struct owned_state *state = data;

    state->release(state->data);
}

static void clear_route(void *route)
{
    g_free(((struct event_route *)route)->fields);
}

static void free_routes(void *routes)
{
    if (routes)
        g_array_unref(routes);
}

/* Some forms do not record the group, which leaves only the name to go by. */
static bool matches_any(char *const *globs, const char *full_name)
{
    for (; *globs; globs++) {
        const char *slash = strchr(*globs, '/');
        const bool by_name = *full_name == '/' && slash && strcmp(slash, "/*") != 0;

        if (fnmatch(by_name ? slash : *globs, full_name, 0) == 0)
            return true;
    }
    return false;
}

static const struct trace_field_type *find_field(const struct trace_event_type *type,
                                                 const char *alternatives)
{
    g_auto(GStrv) names = g_strsplit(alternatives, "|", -1);
    const struct trace_field_type *field = NULL;

    for (char **name = names; *name && !field; name++)
        field = type_find_field(type, *name);
    return field;
}

static bool route_type(void *data, const struct trace_event_type *type)
{
    struct subscriptions *subscriptions = data;
    char *name = g_strconcat(type->group, "/", type->name, NULL);
    g_autoptr(GArray) routes = g_array_new(false, false, sizeof(struct event_route));

    g_array_set_clear_func(routes, clear_route);
    g_ptr_array_add(subscriptions->met_names, name);
    for (guint i = 0; i < subscriptions->to_events->len; i++) {
        const struct event_subscriber *subscriber =
            &g_array_index(subscriptions->to_events, struct event_subscriber, i);
        const guint count = g_strv_length(subscriber->fields);

        if (!matches_any(subscriber->events, name))
            continue;
        const struct event_route route = {subscriber->take, subscriber->data,
                                          g_new(const struct trace_field_type *, count)};
        for (guint field = 0; field < count; field++)
            route.fields[field] = find_field(type, subscriber->fields[field]);
        g_array_append_val(routes, route);
    }
    if (type->index >= subscriptions->routes->len)
        g_ptr_array_set_size(subscriptions->routes, (gint)type->index + 1);
    if (routes->len)
        subscriptions->routes->pdata[type->index] = g_array_ref(routes);
    return routes->len || type->role || subscriptions->wants_every_event;
}

Analysis *analysis_new(Reader *reader, struct filter *filter)
{
    Analysis *analysis = g_new0(Analysis, 1);
    struct subscriptions *subscriptions = g_new0(struct subscriptions, 1);

    analysis->reader = reader;
    analysis->facts = reader_facts(reader);
    analysis->filter = filter;
    analysis->threads = threads_new(analysis->facts);
    analysis->to = NO_TIME;
    analysis->picks_threads = filter_picks_threads(filter);
    analysis->strings = g_string_chunk_new(4096);
    analysis->subscriptions = subscriptions;
    subscriptions->owned = g_array_new(false, false, sizeof(struct owned_state));
    g_array_set_clear_func(subscriptions->owned, release_state);
    subscriptions->to_events = g_array_new(false, false, sizeof(struct event_subscriber));
    g_array_set_clear_func(subscriptions->to_events, clear_event_subscriber);
    subscriptions->to_records = g_array_new(false, false, sizeof(struct record_subscriber));
    subscriptions->to_stretches = g_array_new(false, false, sizeof(struct stretch_subscriber));
    subscriptions->routes = g_ptr_array_new_with_free_func(free_routes);
    subscriptions->met_names = g_ptr_array_new_with_free_func(g_free);
    reader_filter_types(reader, route_type, subscriptions);
    return analysis;
}

void analysis_free(Analysis *analysis)
{
    struct subscriptions *subscriptions = analysis->subscriptions;

    g_array_unref(subscriptions->owned);
    g_array_unref(subscriptions->to_events);
    g_array_unref(subscriptions->to_records);
    g_array_unref(subscriptions->to_stretches);
    g_ptr_array_unref(subscriptions->routes);
    g_ptr_array_unref(subscriptions->met_names);
    g_free(subscriptions);
    g_clear_pointer(&analysis->scheduling, scheduling_free);
    threads_free(analysis->threads);
    g_string_chunk_free(analysis->strings);
    g_free(analysis);
}

void analysis_on_events(Analysis *analysis, const char *events, const char *fields, event_fn *take,
                        void *data)
{
    const struct event_subscriber subscriber = {g_strsplit(events, " ", -1),
                                                g_strsplit(fields, " ", -1), take, data};

    g_array_append_val(analysis->subscriptions->to_events, subscriber);
}

void analysis_on_records(Analysis *analysis, enum record_kind kind, record_fn *take, void *data)
{
    const struct record_subscriber subscriber = {kind, take, data};

    analysis->subscriptions->wants_every_event |= kind == RECORD_EVENT;
    g_array_append_val(analysis->subscriptions->to_records, subscriber);
}

static void share_stretch(void *data, const struct stretch *stretch)
{
    const GArray *subscribers = data;

    for (guint i = 0; i < subscribers->len; i++) {
        const struct stretch_subscriber *subscriber =
            &g_array_index(subscribers, struct stretch_subscriber, i);

        subscriber->take(subscriber->data, stretch);
    }
}

void analysis_on_stretches(Analysis *analysis, stretch_fn *take, void *data)
{
    const struct stretch_subscriber subscriber = {take, data};
    GArray *subscribers = analysis->subscriptions->to_stretches;

    g_array_append_val(subscribers, subscriber);
    /* Most passes have one subscriber, which is then called directly. */
    g_clear_pointer(&analysis->scheduling, scheduling_free);
    analysis->scheduling = subscribers->len == 1
                               ? scheduling_new(analysis->threads, take, data)
                               : scheduling_new(analysis->threads, share_stretch, subscribers);
}

void analysis_on_release(Analysis *analysis, GDestroyNotify release, void *data)
{
    g_array_append_vals(analysis->subscriptions->owned, &(struct owned_state){release, data}, 1);
}

const char *analysis_intern(Analysis *analysis, const char *text)
{
    return g_string_chunk_insert_const(analysis->strings, text);
}

const char *analysis_intern_bytes(Analysis *analysis, struct wire text)
{
    g_autofree char *copy = g_strndup((const char *)text.at, wire_size(text));

    return analysis_intern(analysis, copy ? copy : "");
}

const char *analysis_format(Analysis *analysis, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return analysis_intern(analysis, text);
}

static inline void add_event(Analysis *analysis, const struct kernel_event *event)
{
    const GArray *routes = analysis->subscriptions->routes->pdata[event->type->index];

    if (event->type->role) {
        struct thread *thread = threads_note(analysis->threads, event);

        if (analysis->scheduling)
            scheduling_add(analysis->scheduling, event, thread);
    } else if (analysis->scheduling) {
        scheduling_note_running(analysis->scheduling, event);
    }
    for (guint i = 0; routes && i < routes->len; i++) {
        const struct event_route *route = &g_array_index(routes, struct event_route, i);

        route->take(route->data,
                    &(struct event_match){event, threads_find(analysis->threads, event->pid),
                                          route->fields});
    }
}

bool analysis_wants_loss(const Analysis *analysis, const struct trace_record *record)
{
    const bool is_gap = record->kind == RECORD_GAP;
    const int32_t cpu = is_gap ? (int32_t)record->event->cpu : record->loss.cpu;

    return record->time >= analysis->from &&
           (is_gap ? record->event->gap_start : record->time) <= analysis->to &&
           (cpu < 0 || filter_wants_cpu(analysis->filter, (uint32_t)cpu));
}

static void count_loss(Analysis *analysis, const struct trace_loss *loss)
{
    analysis->subscriptions->has_loss = true;
    analysis->lost_count += loss->count;
    analysis->has_uncounted_loss |= !loss->count;
}

static void add_other(Analysis *analysis, const struct trace_record *record)
{
    const struct kernel_event *gap = record->event;

    if (record->kind == RECORD_SAMPLE)
        threads_note_sample(analysis->threads, &record->sample);
    if (record->kind == RECORD_GAP_START && analysis->scheduling)
        scheduling_begin_gap(analysis->scheduling, gap->cpu, record->time);
    if (record->kind == RECORD_GAP && analysis->scheduling)
        scheduling_end_gap(analysis->scheduling, gap->cpu, record->time);
    if (record->kind == RECORD_GAP)
        analysis->subscriptions->has_gap |= analysis_wants_loss(analysis, record);
    if (record->kind == RECORD_LOSS && analysis_wants_loss(analysis, record))
        count_loss(analysis, &record->loss);
}

static void begin(Analysis *analysis)
{
    analysis->subscriptions->has_begun = true;
    analysis->from = filter_from(analysis->filter, analysis->facts);
    analysis->to = filter_to(analysis->filter, analysis->facts);
}

static inline void add_record(Analysis *analysis, const struct trace_record *record)
{
    const struct subscriptions *subscriptions = analysis->subscriptions;

    if (G_UNLIKELY(!subscriptions->has_begun))
        begin(analysis);
    if (G_LIKELY(record->kind == RECORD_EVENT)) {
        add_event(analysis, record->event);
        if (!subscriptions->wants_every_event)
            return;
    } else {
        add_other(analysis, record);
    }
    for (guint i = 0; i < subscriptions->to_records->len; i++) {
        const struct record_subscriber *subscriber =
            &g_array_index(subscriptions->to_records, struct record_subscriber, i);

        if (subscriber->kind == record->kind)
            subscriber->take(subscriber->data, record);
    }
}

bool analysis_run(Analysis *analysis, GError **error)
{
    const struct subscriptions *subscriptions = analysis->subscriptions;
    g_autoptr(GError) failure = NULL;

    reader_read_ahead(analysis->reader);
    for (const struct trace_record *record; (record = reader_next(analysis->reader, &failure));)
        add_record(analysis, record);
    if (failure) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    begin(analysis);
    if (analysis->scheduling)
        scheduling_cut(analysis->scheduling, reader_time(analysis->reader));
    for (guint i = 0; i < analysis->facts->untimed_losses->len; i++)
        count_loss(analysis, &g_array_index(analysis->facts->untimed_losses, struct trace_loss, i));
    analysis->has_uncounted_loss |= subscriptions->has_gap && !subscriptions->has_loss;
    return true;
}

bool analysis_advance(Analysis *analysis, uint64_t until, GError **error)
{
    for (const struct trace_record *record; (record = reader_try_next(analysis->reader, error));) {
        add_record(analysis, record);
        if (record->time >= until)
            break;
    }
    return reader_time(analysis->reader) >= until;
}

uint64_t analysis_start(const Analysis *analysis)
{
    const uint64_t first = analysis->facts->first_time;

    return first == NO_TIME ? 0 : MAX(first, analysis->from);
}

uint64_t analysis_end(const Analysis *analysis)
{
    const uint64_t start = analysis_start(analysis);

    return analysis->facts->first_time == NO_TIME
               ? 0
               : MAX(start, MIN(reader_time(analysis->reader), analysis->to));
}

bool analysis_has_events(const Analysis *analysis, const char *events)
{
    const Pftrace__FtraceScope *scope = analysis->facts->scope;
    const GPtrArray *met = analysis->subscriptions->met_names;
    g_auto(GStrv) globs = g_strsplit(events, " ", -1);

    for (size_t i = 0; scope && i < scope->n_events; i++)
        if (matches_any(globs, scope->events[i]))
            return true;
    for (guint i = 0; i < met->len; i++)
        if (matches_any(globs, met->pdata[i]))
            return true;
    return false;
}

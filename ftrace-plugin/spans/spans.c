#include "spans/spans.h"

#include "config/options.h"
#include "config/selection.h"
#include "formats/format_file.h"

enum {
    /* For the events that wait to be paired, and again for the spans that are open. */
    MAX_BYTES = 128 << 20,
    MAX_BYTES_UNLESS_ROOT = 32 << 20,
};

#define NEW_TASK_EVENT "task/task_newtask"

static void free_rule(void *rule)
{
    ((struct span_rule *)rule)->free(rule);
}

struct spans *spans_new(struct probesd_source *source)
{
    struct spans *spans = g_new(struct spans, 1);
    const size_t max_bytes = source->is_restricted ? MAX_BYTES_UNLESS_ROOT : MAX_BYTES;
    struct pairing *pairing = pairing_new(max_bytes);

    *spans = (struct spans){
        .source = source,
        .writer = source->host->new_writer(source),
        .tracks = probesd_tracks(source),
        .queue = event_queue_new(max_bytes, pairing_note_gap, pairing),
        .pairing = pairing,
        .processes = thread_groups_new(source->command_pid),
        .rules = g_ptr_array_new_with_free_func(free_rule),
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    arguments_init(&spans->arguments, source,
                   probesd_get_bool(ftrace_config(source), "raw_pointers"));
    return spans;
}

void spans_free(struct spans *spans)
{
    event_queue_free(spans->queue);
    pairing_free(spans->pairing);
    thread_groups_free(spans->processes);
    arguments_clear(&spans->arguments);
    g_ptr_array_unref(spans->rules);
    g_free(spans);
}

void spans_follow_processes(struct spans *spans, int tracefs, GPtrArray *recorded)
{
    struct format *format =
        spans->follows_processes ? NULL : read_format(tracefs, NEW_TASK_EVENT, NULL);

    if (!format)
        return;
    spans->follows_processes = true;
    thread_groups_follow(spans->processes, spans->queue, format);
    add_name(recorded, NEW_TASK_EVENT);
    format_free(format);
}

struct probesd_track_key spans_thread_track(struct spans *spans, int32_t thread, const char *name,
                                            uint32_t lane)
{
    const int32_t process = thread_groups_find(spans->processes, thread);

    return process
               ? (struct probesd_track_key){process, thread, name, lane}
               : (struct probesd_track_key){.name = name, .lane = (uint64_t)thread << 32 | lane};
}

void spans_write(struct spans *spans, const struct probesd_track_key *track, uint64_t time,
                 int kind, const char *name)
{
    const GArray *arguments = spans->arguments.list;

    spans->tracks->event(spans->writer, track, time, (enum probesd_event_kind)kind, name,
                         (const struct probesd_argument *)(void *)arguments->data, arguments->len,
                         NULL);
    arguments_reset(&spans->arguments);
}

static void report_loss(const struct spans *spans, uint64_t time, const char *stage, uint64_t count)
{
    struct probesd_source *source = spans->source;

    if (count)
        source->host->report_loss(source, MIN(time, probesd_now(source)), PROBESD_NO_CPU, stage,
                                  count);
}

void spans_settle(struct spans *spans, uint64_t time)
{
    pthread_mutex_lock(&spans->lock);
    report_loss(spans, time, "pairing queue", event_queue_deliver(spans->queue, time));
    if (time == SPANS_END)
        pairing_finish(spans->pairing);
    const struct pairing_losses losses = pairing_take_losses(spans->pairing);
    report_loss(spans, time, "too many open spans", losses.to_limit);
    report_loss(spans, time, "span across lost events", losses.to_gaps);
    for (guint i = 0; i < spans->rules->len; i++) {
        struct span_rule *rule = spans->rules->pdata[i];

        if (rule->flush)
            rule->flush(rule, time == SPANS_END);
    }
    spans->source->host->commit(spans->writer);
    pthread_mutex_unlock(&spans->lock);
}

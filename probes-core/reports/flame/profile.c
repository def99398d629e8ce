#include "reports/flame/profile.h"

#include "lib/error.h"
#include "reports/samples.h"

static const struct {
    enum sample_kind samples;
    const char *name;
    const char *flag;
} kinds[] = {
    [PROFILE_CPU] = {SAMPLE_CPU, "CPU samples", "--profile"},
    [PROFILE_OFF_CPU] = {SAMPLE_BLOCK, "stacks of blocked threads", "--off-cpu"},
    [PROFILE_WAKERS] = {SAMPLE_BLOCK, "stacks of blocked threads", "--off-cpu"},
    [PROFILE_EVENTS] = {SAMPLE_EVENT, "user stacks of events", "-e GROUP/EVENT -T"},
};

/* An entry's key is the pointers before its count. */
static guint hash_entry(const void *data)
{
    const struct profile_entry *entry = data;

    return g_direct_hash(entry->thread) * 31 + g_direct_hash(entry->stack) * 17 +
           g_direct_hash(entry->waker_stack);
}

static gboolean equal_entries(const void *a, const void *b)
{
    return memcmp(a, b, offsetof(struct profile_entry, count)) == 0;
}

static const char *thread_name(Analysis *analysis, int32_t id, const char *sampled)
{
    const char *name = sampled ? sampled : threads_find(analysis->threads, id)->identity.name;

    return analysis_intern(analysis, *name ? name : "[unknown]");
}

/* The part of a block's weight that lies within the filter's times. */
static uint64_t weight_within(const Analysis *analysis, const struct trace_record *record)
{
    const uint64_t weight = record->sample.weight;
    const uint64_t length = MIN(record->time - record->sample.block.start, weight);
    const uint64_t from = MAX(record->time - length, analysis->from);
    const uint64_t to = MIN(record->time, analysis->to);

    if (from > to)
        return 0;
    return to - from == length ? weight
                               : (uint64_t)((double)weight * (double)(to - from) / (double)length);
}

static bool weigh_block(Profile *profile, const struct trace_record *record,
                        struct profile_entry *entry)
{
    const struct stack_sample *sample = &record->sample;

    entry->value = weight_within(profile->analysis, record);
    if (is_left_out_time(record))
        entry->remark = LEFT_OUT_BLOCKS;
    if (profile->kind == PROFILE_WAKERS && sample->block.has_waking) {
        entry->waker =
            sample->waking.in_interrupt
                ? "[interrupt]"
                : thread_name(profile->analysis, sample->waking.thread, sample->waking.name);
        entry->waker_stack = sample->waking.stack;
    }
    profile->left_out_blocks += entry->value ? sample->block.left_out : 0;
    return entry->value;
}

/* Of several timebases, the graph shows the first that measures time, or else the first. */
static bool weigh_moment(Profile *profile, const struct trace_record *record,
                         struct profile_entry *entry)
{
    const Analysis *analysis = profile->analysis;
    const struct stack_sample *sample = &record->sample;
    const bool is_time = sample->kind == SAMPLE_CPU && sample->weight;

    if (record->time < analysis->from || record->time > analysis->to)
        return false;
    if (!profile->source || (is_time && !profile->is_time)) {
        g_hash_table_remove_all(profile->index);
        g_ptr_array_set_size(profile->entries, 0);
        profile->source = sample->source;
        profile->is_time = is_time;
    }
    if (sample->kind == SAMPLE_EVENT)
        entry->remark = analysis_intern_bytes(profile->analysis, sample->event);
    entry->value = is_time ? sample->weight : 1;
    profile->sample_time = MAX(profile->sample_time, sample->weight);
    return strcmp(sample->source, profile->source) == 0;
}

static void add_sample(void *data, const struct trace_record *record)
{
    Profile *profile = data;
    Analysis *analysis = profile->analysis;
    const struct stack_sample *sample = &record->sample;

    if (sample->kind != kinds[profile->kind].samples)
        return;
    profile->has_samples = true;
    if (!analysis_wants_thread(analysis, threads_find(analysis->threads, sample->thread)) ||
        (sample->cpu >= 0 && !filter_wants_cpu(analysis->filter, (uint32_t)sample->cpu)))
        return;

    struct profile_entry added = {.thread = thread_name(analysis, sample->thread, sample->name),
                                  .stack = sample->stack,
                                  .remark = sample->stack ? NULL : NO_STACK,
                                  .count = 1};
    if (!(sample->kind == SAMPLE_BLOCK ? weigh_block : weigh_moment)(profile, record, &added))
        return;
    struct profile_entry *entry = g_hash_table_lookup(profile->index, &added);
    if (entry) {
        entry->count++;
        entry->value += added.value;
    } else {
        entry = g_memdup2(&added, sizeof added);
        g_hash_table_add(profile->index, entry);
        g_ptr_array_add(profile->entries, entry);
    }
}

Profile *profile_new(Analysis *analysis, enum profile_kind kind, GError **error)
{
    g_autoptr(Profile) profile = g_new(Profile, 1);

    *profile = (Profile){.analysis = analysis,
                         .kind = kind,
                         .entries = g_ptr_array_new_with_free_func(g_free),
                         .index = g_hash_table_new(hash_entry, equal_entries),
                         .names = g_ptr_array_new(),
                         .is_time = kinds[kind].samples == SAMPLE_BLOCK};
    analysis_on_records(analysis, RECORD_SAMPLE, add_sample, profile);
    if (!analysis_run(analysis, error))
        return NULL;
    if (profile->entries->len)
        return g_steal_pointer(&profile);
    if (profile->has_samples)
        fail(error, ENODATA, "the filters leave none of the %s in %s", kinds[kind].name,
             reader_name(analysis->reader));
    else
        fail(error, ENODATA, "%s has no %s; record them with probesd %s",
             reader_name(analysis->reader), kinds[kind].name, kinds[kind].flag);
    return NULL;
}

void profile_free(Profile *profile)
{
    g_hash_table_unref(profile->index);
    g_ptr_array_unref(profile->entries);
    g_ptr_array_unref(profile->names);
    g_free(profile);
}

static void append_text(GArray *path, const char *name)
{
    if (name)
        g_array_append_vals(path, &(struct profile_frame){name, NULL}, 1);
}

static void append_frame(const Profile *profile, GArray *path, const struct trace_frame *frame)
{
    const struct profile_frame step = {frame_name(profile->analysis, profile->names, frame), frame};

    g_array_append_val(path, step);
}

void profile_path(const Profile *profile, const struct profile_entry *entry, GArray *path)
{
    g_array_set_size(path, 0);
    append_text(path, entry->thread);
    for (uint32_t i = 0; entry->stack && i < entry->stack->depth; i++)
        append_frame(profile, path, entry->stack->frames[i]);
    append_text(path, entry->remark);
    append_text(path, entry->waker ? "[woken by]" : NULL);
    for (uint32_t i = entry->waker_stack ? entry->waker_stack->depth : 0; i-- > 0;)
        append_frame(profile, path, entry->waker_stack->frames[i]);
    append_text(path, entry->waker);
}

static double length_of(const Profile *profile)
{
    return (double)MAX(analysis_end(profile->analysis) - analysis_start(profile->analysis), 1);
}

double profile_scale(const Profile *profile, const Profile *before)
{
    return length_of(profile) / length_of(before);
}

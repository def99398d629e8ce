#include "replay/trace_dat.h"

#include "replay/dat_file.h"

#include <inttypes.h>

#define MAGIC "\x17\x08\x44tracing"

static bool read_parts(struct dat_file *dat, GError **error)
{
    Cursor cursor = cursor_in_file(dat->recording->file, dat->recording->file_size, 0, false);
    g_autofree char *magic = take_bytes(&cursor, strlen(MAGIC));

    if (!dat->recording->file_size)
        return fail(error, EIO, "it is empty");
    if (strcmp(magic, MAGIC) != 0)
        return fail(error, EIO,
                    "it is neither a trace.dat of trace-cmd nor a snapshot, which is a "
                    "directory with events/ and per_cpu/, as in tracefs");
    g_autofree char *version = take_name(&cursor);
    dat->recording->is_big_endian = cursor.is_big_endian = take_number(&cursor, 1);
    cursor_skip(&cursor, 1); /* the size of trace-cmd's own long */
    dat->page_size = (uint32_t)take_number(&cursor, 4);
    if (cursor.fault)
        return fail(error, EIO, "its header %s", cursor.fault);
    if (strcmp(version, "6") == 0)
        return dat_read_version_6(dat, &cursor, error);
    if (strcmp(version, "7") == 0)
        return dat_read_version_7(dat, &cursor, error);
    return fail(error, EIO, "it is a trace.dat of version %s; probesd reads 6 and 7", version);
}

static const struct dat_instance *instance_of(const struct dat_file *dat, uint32_t index)
{
    return dat->instances->pdata[index];
}

static bool is_chosen(const struct dat_instance *instance, const char *choice)
{
    return !choice || strcmp(instance->name, choice) == 0;
}

static bool check_choice(const struct dat_file *dat, const char *choice, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);

    for (guint i = 0; i < dat->instances->len; i++) {
        if (is_chosen(instance_of(dat, i), choice))
            return true;
        g_string_append_printf(names, "%s\"%s\"", i ? ", " : "", instance_of(dat, i)->name);
    }
    return !names->len ||
           fail(error, EINVAL, "it has no instance \"%s\", only %s", choice, names->str);
}

/* Keeps the chosen runs that have pages or lost some. */
static void choose_runs(struct dat_file *dat, const char *choice)
{
    GArray *runs = dat->recording->runs;
    guint kept = 0;

    for (guint i = 0; i < runs->len; i++) {
        struct page_run run = *recording_run(dat->recording, i);
        const struct dat_instance *instance = instance_of(dat, run.instance);
        g_autofree char *key = dat_loss_key(instance->name, run.cpu);
        const uint64_t *lost = g_hash_table_lookup(dat->losses, key);

        run.lost = lost ? *lost : 0;
        if (is_chosen(instance, choice) && (run.size || run.lost))
            g_array_index(runs, struct page_run, kept++) = run;
    }
    g_array_set_size(runs, kept);
}

static bool check_for_text(const struct dat_file *dat, const char *choice, GError **error)
{
    for (guint i = 0; i < dat->instances->len; i++) {
        if (!instance_of(dat, i)->is_text || !is_chosen(instance_of(dat, i), choice))
            continue;
        if (!dat->recording->runs->len)
            return fail(error, EIO,
                        "it is in the latency format, which holds a tracer's text and no "
                        "events; read it with trace-cmd report");
        dat->recording->is_incomplete = true;
        probesd_log(dat->source, PROBESD_LOG_WARNING,
                    "instance \"%s\" is in the latency format, which is text, and is left out",
                    instance_of(dat, i)->name);
    }
    return true;
}

static int compare_offsets(const void *left, const void *right)
{
    const struct page_run *a = left;
    const struct page_run *b = right;

    return (a->offset > b->offset) - (a->offset < b->offset);
}

static int compare_cpus(const void *left, const void *right)
{
    const struct page_run *a = left;
    const struct page_run *b = right;

    return a->cpu != b->cpu ? a->cpu - b->cpu : (int)a->instance - (int)b->instance;
}

/* Runs that shared their bytes would let a small file ask for any amount of work. */
static bool order_runs(struct recording *recording, GError **error)
{
    uint64_t end = 0;

    g_array_sort(recording->runs, compare_offsets);
    for (guint i = 0; i < recording->runs->len; i++) {
        const struct page_run *run = recording_run(recording, i);

        if (run->cpu >= MAX_DAT_CPUS)
            return fail(error, EIO, "it has pages of CPU %d, and Perfetto takes only 1024 CPUs",
                        run->cpu);
        if (run->size && run->offset < end)
            return fail(error, EIO, "the pages of CPU %d overlap those of another", run->cpu);
        end = run->size ? run->offset + run->size : end;
    }
    g_array_sort(recording->runs, compare_cpus);
    for (guint i = 1; i < recording->runs->len; i++) {
        const struct page_run *run = recording_run(recording, i);

        if (compare_cpus(run - 1, run) == 0)
            return fail(error, EIO, "it lists CPU %d twice in one instance", run->cpu);
        recording->has_several_instances |= run[-1].instance != run->instance;
    }
    return true;
}

static void warn_of_cut(const struct dat_file *dat)
{
    const struct recording *recording = dat->recording;
    uint64_t end = 0;

    for (guint i = 0; i < recording->runs->len; i++) {
        const struct page_run *run = recording_run(recording, i);

        end = MAX(end, run->size ? run->offset + run->size : 0);
    }
    if (end > recording->file_size)
        probesd_log(dat->source, PROBESD_LOG_WARNING,
                    "the file is cut short: it has %" PRIu64 " bytes, and its pages need %" PRIu64,
                    recording->file_size, end);
}

static bool counts_nanoseconds(const char *clock)
{
    static const char *const clocks[] = {"local",    "global", "perf", "mono",
                                         "mono_raw", "boot",   "tai",  NULL};

    return g_strv_contains(clocks, clock);
}

static void settle_clock(struct dat_file *dat)
{
    struct recording *recording = dat->recording;
    const char *clock = NULL;

    for (guint i = 0; i < recording->runs->len; i++) {
        const char *own = instance_of(dat, recording_run(recording, i)->instance)->clock;

        if (own && clock && strcmp(own, clock) != 0) {
            probesd_log(dat->source, PROBESD_LOG_WARNING,
                        "the instances use different clocks, %s and %s, and the file does not "
                        "relate them; each keeps its own times, or choose one with -B",
                        clock, own);
            break;
        }
        clock = own ? own : clock;
    }
    /* trace-cmd labels each instance with the top level's clock, even where that recorded nothing.
     * Its option has the clock of the first instance that did. */
    if (!recording->clock)
        recording->clock = g_strdup(clock);
    const char *name = recording->clock;
    if (name && *name && !counts_nanoseconds(name) && !recording->times.multiplier)
        probesd_log(dat->source, PROBESD_LOG_WARNING,
                    "the file's clock, %s, does not count nanoseconds; each of its ticks will "
                    "show as one",
                    name);
    /* A shifted clock is no longer the one that its name says. */
    if (dat->has_date || recording->times.offset) {
        g_free(recording->clock);
        recording->clock = dat->has_date ? g_strdup("realtime") : NULL;
    }
}

/* The file has this boot's addresses, which would give such events the wrong names. */
static void forget_addresses_of_other_boots(struct dat_file *dat)
{
    struct recording *recording = dat->recording;

    for (guint i = 0; i < recording->runs->len; i++) {
        const char *name = instance_of(dat, recording_run(recording, i)->instance)->name;

        if (!g_hash_table_contains(dat->other_boots, name))
            continue;
        probesd_log(dat->source, PROBESD_LOG_WARNING,
                    "instance \"%s\" is from an earlier boot (LAST_BOOT_INFO), so the file's "
                    "symbols and strings are not used",
                    name);
        g_clear_pointer(&recording->symbol_loader, symbol_loader_cancel);
        recording->symbols_fault = "is from another boot";
        g_clear_pointer(&recording->printk_formats, g_free);
        return;
    }
}

static bool read_file(struct dat_file *dat, const char *choice, GError **error)
{
    struct recording *recording = dat->recording;

    if (!read_parts(dat, error) || !check_choice(dat, choice, error))
        return false;
    choose_runs(dat, choice);
    if (!check_for_text(dat, choice, error) || !order_runs(recording, error))
        return false;
    if (!recording->runs->len)
        return fail(error, EIO, "it holds no events");
    if (!recording->catalog->len)
        return fail(error, EIO, "it has no event formats");
    if (recording->is_big_endian)
        recording->swapper = page_swapper_new(recording->formats, recording->layout.long_size);
    warn_of_cut(dat);
    settle_clock(dat);
    forget_addresses_of_other_boots(dat);
    return true;
}

static void free_instance(void *data)
{
    struct dat_instance *instance = data;

    g_free(instance->name);
    g_free(instance->clock);
    g_free(instance);
}

bool trace_dat_read(struct recording *recording, struct probesd_source *source,
                    const char *instance, GError **error)
{
    if (!(recording->file = fdopen(recording->fd, "r")))
        return fail(error, EIO, "%s", g_strerror(errno));
    setvbuf(recording->file, recording->file_buffer, _IOFBF, sizeof recording->file_buffer);
    recording->symbols_fault = "is missing";
    recording->catalog = g_ptr_array_new_with_free_func(g_free);
    recording->formats = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);

    struct dat_file dat = {.recording = recording,
                           .source = source,
                           .instances = g_ptr_array_new_with_free_func(free_instance),
                           .losses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                           .stats_instance = g_strdup(""),
                           .other_boots =
                               g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    const bool is_read = read_file(&dat, instance, error);
    g_ptr_array_unref(dat.instances);
    g_hash_table_unref(dat.losses);
    g_free(dat.stats_instance);
    g_hash_table_unref(dat.other_boots);
    return is_read;
}

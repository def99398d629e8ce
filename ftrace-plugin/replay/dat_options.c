/* The options: all that a trace.dat says besides its copies of tracefs's files. */
#include "replay/dat_file.h"

#include "lib/cpus.h"

#define NS_PER_MICROSECOND 1000

char *dat_chosen_clock(const char *trace_clock)
{
    const char *open = strchr(trace_clock, '[');
    const char *close = open ? strchr(open, ']') : NULL;

    return close ? g_strndup(open + 1, MIN((size_t)(close - open - 1), MAX_DAT_NAME)) : NULL;
}

char *dat_loss_key(const char *instance, int cpu)
{
    return g_strdup_printf("%d %s", cpu, instance);
}

struct dat_instance *dat_add_instance(struct dat_file *dat, char *name, Cursor *cursor)
{
    if (dat->instances->len == MAX_DAT_INSTANCES)
        cursor_fail(cursor, "has more than 256 instances");
    if (cursor->fault) {
        g_free(name);
        return NULL;
    }
    struct dat_instance *instance = g_new0(struct dat_instance, 1);
    instance->name = name;
    g_ptr_array_add(dat->instances, instance);
    return instance;
}

void dat_read_run(struct dat_file *dat, struct page_run run, Cursor *cursor)
{
    run.offset = take_number(cursor, 8);
    run.size = take_number(cursor, 8);
    if (run.cpu < 0 || run.cpu >= MAX_CPUS)
        cursor_fail(cursor, "has more than 8192 CPUs");
    if (dat->recording->runs->len == MAX_DAT_RUNS)
        cursor_fail(cursor, "has more than 65536 buffers");
    if (run.page_size < MIN_DAT_PAGE || run.page_size > MAX_DAT_PAGE || run.page_size % 4)
        cursor_fail(cursor, "has an impossible page size");
    if (run.offset > INT64_MAX / 2 || run.size > INT64_MAX / 2)
        cursor_fail(cursor, "has an impossible offset");
    if (!cursor->fault)
        g_array_append_val(dat->recording->runs, run);
}

static void read_buffer(struct dat_file *dat, bool is_text, Cursor *data)
{
    struct page_run run = {.instance = dat->instances->len};
    const uint64_t offset = take_number(data, 8);
    struct dat_instance *instance = dat_add_instance(dat, take_name(data), data);

    if (!instance)
        return;
    instance->offset = offset;
    instance->is_text = is_text;
    if (!dat->has_sections || is_text)
        return;
    instance->clock = take_name(data);
    run.page_size = (uint32_t)take_number(data, 4);
    for (uint64_t count = take_number(data, 4); count && !data->fault; count--) {
        const uint64_t cpu = take_number(data, 4);

        run.cpu = (int)MIN(cpu, MAX_CPUS);
        dat_read_run(dat, run, data);
    }
}

/* Returns what follows the label, or NULL. */
static const char *after(const char *line, const char *label)
{
    return g_str_has_prefix(line, label) ? line + strlen(label) : NULL;
}

/* Each option is "CPU: N" and that CPU's stats file, or "Buffer: NAME" for those that follow. */
static void read_stats(struct dat_file *dat, char *text)
{
    uint64_t cpu = MAX_CPUS;
    uint64_t lost = 0;
    const char *value;

    for (const char *line; (line = strsep(&text, "\n"));) {
        if ((value = after(line, "Buffer: "))) {
            g_free(dat->stats_instance);
            dat->stats_instance = g_strndup(value, MAX_DAT_NAME);
        } else if ((value = after(line, "CPU: "))) {
            cpu = g_ascii_strtoull(value, NULL, 10);
        } else if ((value = after(line, "overrun:")) || (value = after(line, "commit overrun:")) ||
                   (value = after(line, "dropped events:"))) {
            lost += g_ascii_strtoull(value, NULL, 10);
        }
    }
    if (lost && cpu < MAX_CPUS)
        g_hash_table_insert(dat->losses, dat_loss_key(dat->stats_instance, (int)cpu),
                            g_memdup2(&lost, sizeof lost));
}

/* The option is "SYSTEM HOST RELEASE MACHINE". A trace is for sharing, so the host is left out. */
static void read_uname(struct recording *recording, const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, " ", 3);

    g_free(recording->uname);
    recording->uname = g_strv_length(words) == 3 ? g_strjoin(" ", words[0], words[2], NULL) : NULL;
}

/* The option has an offset too, which trace-cmd's own reader does not apply. */
static void read_tsc_to_ns(struct time_map *times, Cursor *data)
{
    times->multiplier = (uint32_t)take_number(data, 4);
    times->shift = (uint32_t)take_number(data, 4);
    if (times->shift > 32)
        cursor_fail(data, "has an impossible tsc2nsec shift");
}

static void interpret(struct dat_file *dat, enum dat_id id, char *text, Cursor *data)
{
    struct recording *recording = dat->recording;

    switch (id) {
    case DAT_DATE:
        dat->has_date = true;
        recording->times.offset += (uint64_t)g_ascii_strtoll(text, NULL, 0) * NS_PER_MICROSECOND;
        break;
    case DAT_OFFSET:
        recording->times.offset += (uint64_t)g_ascii_strtoll(text, NULL, 0);
        break;
    case DAT_TSC_TO_NS:
        read_tsc_to_ns(&recording->times, data);
        break;
    case DAT_CPU_STATS:
        read_stats(dat, text);
        break;
    case DAT_BUFFER:
    case DAT_TEXT_BUFFER:
        read_buffer(dat, id == DAT_TEXT_BUFFER, data);
        break;
    case DAT_TRACE_CLOCK:
        dat->has_clock_option = true;
        g_free(recording->clock);
        recording->clock = dat_chosen_clock(text);
        break;
    case DAT_UNAME:
        read_uname(recording, text);
        break;
    case DAT_LAST_BOOT:
        g_hash_table_add(dat->other_boots, g_strndup(text, MIN(strcspn(text, ":"), MAX_DAT_NAME)));
        break;
    default:
        if (id >= DAT_HEADERS && id <= DAT_CMDLINES)
            dat->sections[id] = take_number(data, 8);
        break;
    }
}

bool dat_read_option(struct dat_file *dat, enum dat_id id, Cursor *cursor, GError **error)
{
    const uint64_t size = take_number(cursor, 4);
    g_autofree char *text = take_bytes(cursor, size);
    Cursor data = cursor_in_memory(text, size, cursor->is_big_endian);

    if (++dat->option_count > MAX_DAT_OPTIONS)
        cursor_fail(cursor, "has more than 262144 entries");
    if (cursor->fault)
        return true;
    if (id == DAT_TIME_SHIFT)
        return fail(error, EIO,
                    "it has the TIME_SHIFT option, which moves a guest's times to its host's "
                    "clock, and probesd cannot apply that; record with --tsync-interval -1");
    interpret(dat, id, text, &data);
    cursor_fail(cursor, data.fault);
    return true;
}

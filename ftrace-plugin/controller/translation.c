#include "controller/translation.h"

#include "controller/options.h"
#include "controller/selection.h"
#include "import/trace_dat.h"
#include "tracefs/catalog.h"
#include "tracefs/files.h"

#include <fcntl.h>
#include <probesd/topics.h>

struct table *translation_new(struct probesd_source *source, uint32_t long_size, GError **error)
{
    const struct probesd_value *config = ftrace_config(source);
    const struct probesd_value *rules = probesd_get(probesd_get(config, "print_filter"), "rules");
    struct table *table = table_new(long_size, probesd_get_bool(config, "raw_pointers"), error);

    if (table) {
        table->uses_compact_sched =
            probesd_get_bool(probesd_get(config, "compact_sched"), "enabled");
        table->marker_rules = rules->count ? rules : NULL;
        table->options.notes_threads = source->host->has_subscribers(source, PROBESD_TOPIC_THREADS);
        table->options.notes_inodes = source->host->has_subscribers(source, PROBESD_TOPIC_INODES);
    }
    return table;
}

/* Where format files are: in a table of texts by event, or without one in a directory. */
struct format_files {
    int directory;
    GHashTable *texts;
};

static struct format *load_format(const struct format_files *files, const char *event,
                                  GError **error)
{
    g_autofree char *path = g_strconcat("events/", event, "/format", NULL);
    g_autofree char *group = g_strndup(event, strcspn(event, "/"));
    g_autofree char *text = files->texts ? g_strdup(g_hash_table_lookup(files->texts, event))
                                         : file_read(files->directory, path);
    struct format *format = text ? format_parse(group, text, error) : NULL;

    if (!text)
        failure(error, EIO, "%s", g_strerror(errno));
    if (!format)
        g_prefix_error(error, "the format file of %s is unusable: ", event);
    return format;
}

struct format *read_format(int directory, const char *event, GError **error)
{
    return load_format(&(struct format_files){.directory = directory}, event, error);
}

static GPtrArray *select_untyped(const struct probesd_source *source, const GPtrArray *events)
{
    GPtrArray *untyped = g_ptr_array_new();

    PROBESD_FOR_EACH (pattern, ftrace_config(source), "descriptor_events")
        g_ptr_array_extend_and_steal(untyped, catalog_match(events, pattern->string));
    return untyped;
}

static void add_events(struct probesd_source *source, struct table *table,
                       const struct format_files *files, GPtrArray *events)
{
    g_autoptr(GPtrArray) untyped = select_untyped(source, events);
    g_autoptr(GPtrArray) unusable = g_ptr_array_new();
    struct plan_options options = table->options;

    for (guint i = 0; i < events->len; i++) {
        g_autoptr(GError) error = NULL;
        struct format *format = load_format(files, events->pdata[i], &error);

        if (!format) {
            probesd_log(source, PROBESD_LOG_WARNING, "%s; that event is left out", error->message);
            g_ptr_array_add(unusable, events->pdata[i]);
            continue;
        }
        options.avoids_typed = g_ptr_array_find(untyped, events->pdata[i], NULL);
        table_add(table, format, plan_build(format, &options));
        format_free(format);
    }
    for (guint i = 0; i < unusable->len; i++)
        g_ptr_array_remove(events, unusable->pdata[i]);
}

void translation_add_events(struct probesd_source *source, struct table *table, int directory,
                            GPtrArray *events)
{
    add_events(source, table, &(struct format_files){.directory = directory}, events);
}

static void load_symbols(struct probesd_source *source, struct table *table, int directory,
                         const char *path)
{
    g_autoptr(GError) error = NULL;
    const int fd = openat(directory, path, O_RDONLY | O_CLOEXEC);
    FILE *file = fd >= 0 ? fdopen(fd, "r") : NULL;
    /* The C library would ask /proc for a mere kilobyte at a time. */
    char buffer[64 * 1024];
    if (file)
        setvbuf(file, buffer, _IOFBF, sizeof buffer);
    struct symbols *symbols = file ? symbols_read(file, &error) : NULL;

    if (symbols)
        addresses_set_symbols(&table->addresses, symbols);
    else
        probesd_log(
            source, PROBESD_LOG_WARNING, "kernel functions will show as numbers, because %s %s%s",
            path, file ? error->message : "cannot be read: ",
            !file                  ? g_strerror(errno)
            : error->code == EPERM ? "; run as root, with the sysctl kernel.kptr_restrict at 0 or 1"
                                   : "");
    if (file)
        fclose(file);
}

static void load_stored_symbols(struct probesd_source *source, struct table *table,
                                const struct recording *recording)
{
    g_autoptr(GError) error = NULL;
    FILE *file = trace_dat_open_kallsyms(recording, &error);
    struct symbols *symbols = file ? symbols_read(file, &error) : NULL;

    if (symbols)
        addresses_set_symbols(&table->addresses, symbols);
    else
        probesd_log(source, PROBESD_LOG_WARNING,
                    "kernel functions will show as numbers, because the file's symbol table %s",
                    error ? error->message : "has no addresses");
    if (file)
        fclose(file);
}

static bool wants_symbols(const struct probesd_source *source, const struct table *table)
{
    const struct probesd_value *config = ftrace_config(source);
    const struct probesd_value *symbolize = probesd_get(config, "symbolize_ksyms");

    return (symbolize->is_set ? symbolize->integer : !probesd_get_bool(config, "raw_pointers")) &&
           table_needs_symbols(table);
}

void translation_finish(struct probesd_source *source, struct table *table, int directory,
                        const char *kallsyms)
{
    g_autofree char *strings = file_read(directory, "printk_formats");

    if (strings)
        addresses_add_strings(&table->addresses, strings);
    else if (errno != ENOENT)
        probesd_log(source, PROBESD_LOG_WARNING,
                    "the kernel's constant strings will show as numbers, because printk_formats "
                    "cannot be read: %s",
                    g_strerror(errno));
    if (wants_symbols(source, table))
        load_symbols(source, table, directory, kallsyms);
}

void translation_add_recording(struct probesd_source *source, struct table *table,
                               const struct recording *recording, GPtrArray *events)
{
    add_events(source, table, &(struct format_files){recording->fd, recording->formats}, events);
    if (recording->is_snapshot) {
        translation_finish(source, table, recording->fd, "kallsyms");
        return;
    }
    if (recording->printk_formats)
        addresses_add_strings(&table->addresses, recording->printk_formats);
    if (wants_symbols(source, table))
        load_stored_symbols(source, table, recording);
}

struct copy_ids translation_add_copies(struct table *table, const struct recording *recording,
                                       const GPtrArray *events)
{
    const struct format_files files = {recording->fd, recording->formats};
    const struct copy_ids ids = {g_new0(uint16_t, table->id_count), table->id_count};
    struct plan_options options = table->options;

    options.avoids_typed = true;
    /* The last id stays free, for the merger to give to records that have no plan. */
    for (guint i = 0; i < events->len && table->id_count < UINT16_MAX; i++) {
        struct format *format = load_format(&files, events->pdata[i], NULL);
        const uint16_t id = format->id;

        /* Each instance has its own trace_marker, so no marker repeats another. */
        if (table->plans[id]->form == FORM_TYPED && strcmp(events->pdata[i], "ftrace/print") != 0) {
            g_autofree char *group = format->group;

            format->group = g_strconcat(group, COPY_GROUP_SUFFIX, NULL);
            ids.of[id] = format->id = (uint16_t)table->id_count;
            table_add(table, format, plan_build(format, &options));
        }
        format_free(format);
    }
    return ids;
}

#include "formats/translation.h"

#include "config/options.h"
#include "config/selection.h"
#include "lib/files.h"
#include "tracefs/catalog.h"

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
        fail(error, EIO, "%s", g_strerror(errno));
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

/* `kept`, unless it is NULL, takes the formats. */
static void add_events(struct probesd_source *source, struct table *table,
                       const struct format_files *files, GPtrArray *events, GPtrArray *kept)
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
        if (kept)
            g_ptr_array_add(kept, format);
        else
            format_free(format);
    }
    for (guint i = 0; i < unusable->len; i++)
        g_ptr_array_remove(events, unusable->pdata[i]);
}

void translation_add_events(struct probesd_source *source, struct table *table, int directory,
                            GPtrArray *events)
{
    add_events(source, table, &(struct format_files){.directory = directory}, events, NULL);
}

static struct symbols *read_symbols(int directory, const char *path, GError **error)
{
    const int fd = openat(directory, path, O_RDONLY | O_CLOEXEC);
    FILE *file = fd >= 0 ? fdopen(fd, "r") : NULL;
    /* The C library would ask /proc for a mere kilobyte at a time. */
    char buffer[SYMBOLS_BLOCK_SIZE];

    if (!file) {
        fail(error, EIO, "cannot be read: %s", g_strerror(errno));
        return NULL;
    }
    setvbuf(file, buffer, _IOFBF, sizeof buffer);
    struct symbols *symbols = symbols_read(file, error);
    fclose(file);
    return symbols;
}

static void use_symbols(struct probesd_source *source, struct table *table, struct symbols *symbols,
                        const char *origin, const GError *error)
{
    if (symbols)
        addresses_set_symbols(&table->addresses, symbols);
    else
        probesd_log(
            source, PROBESD_LOG_WARNING, "kernel functions will show as numbers, because %s %s%s",
            origin, error->message,
            error->code == EPERM ? "; run as root, with the sysctl kernel.kptr_restrict at 0 or 1"
                                 : "");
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
    if (wants_symbols(source, table)) {
        g_autoptr(GError) error = NULL;
        struct symbols *symbols = read_symbols(directory, kallsyms, &error);

        use_symbols(source, table, symbols, kallsyms, error);
    }
}

static void finish_trace_dat(struct probesd_source *source, struct table *table,
                             struct recording *recording)
{
    if (recording->printk_formats)
        addresses_add_strings(&table->addresses, recording->printk_formats);
    if (wants_symbols(source, table)) {
        g_autoptr(GError) error = NULL;
        struct symbols *symbols = recording_take_symbols(recording, &error);

        use_symbols(source, table, symbols, "the file's symbol table", error);
    }
    g_clear_pointer(&recording->symbol_loader, symbol_loader_cancel);
}

/* Frees the formats. */
static struct copy_ids add_copies(struct table *table, const GPtrArray *formats)
{
    const struct copy_ids ids = {g_new0(uint16_t, table->id_count), table->id_count};
    struct plan_options options = table->options;

    options.avoids_typed = true;
    for (guint i = 0; i < formats->len; i++) {
        struct format *format = formats->pdata[i];
        const uint16_t id = format->id;
        /* Each instance has its own trace_marker, so no marker repeats another. */
        const bool is_marker =
            strcmp(format->group, "ftrace") == 0 && strcmp(format->name, "print") == 0;

        /* The last id stays free, for the merger to give to records that have no plan. */
        if (table->plans[id]->form == FORM_TYPED && !is_marker && table->id_count < UINT16_MAX) {
            g_autofree char *group = format->group;

            format->group = g_strconcat(group, COPY_GROUP_SUFFIX, NULL);
            ids.of[id] = format->id = (uint16_t)table->id_count;
            table_add(table, format, plan_build(format, &options));
        }
        format_free(format);
    }
    return ids;
}

struct copy_ids translation_add_recording(struct probesd_source *source, struct table *table,
                                          struct recording *recording, GPtrArray *events)
{
    g_autoptr(GPtrArray) formats = recording->has_several_instances ? g_ptr_array_new() : NULL;

    add_events(source, table, &(struct format_files){recording->fd, recording->formats}, events,
               formats);
    if (recording->is_snapshot)
        translation_finish(source, table, recording->fd, "kallsyms");
    else
        finish_trace_dat(source, table, recording);
    return formats ? add_copies(table, formats) : (struct copy_ids){0};
}

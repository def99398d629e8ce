#include "formats/translation.h"

#include "formats/disclosure.h"
#include "formats/syscall_format.h"
#include "lib/files.h"
#include "lib/task_events.h"
#include "tracefs/catalog.h"

#include <fcntl.h>
#include <probesd/topics.h>
#include <unistd.h>

enum {
    MAX_WITHHELD_NAMED = 5,
};

struct table *translation_new(struct probesd_source *source, uint32_t long_size)
{
    const struct probesd_value *config = probesd_get(source->options, "ftrace_config");
    const struct probesd_value *rules = probesd_get(probesd_get(config, "print_filter"), "rules");
    const struct probesd_value *symbolize = probesd_get(config, "symbolize_ksyms");
    struct table *table =
        translation_table_new(source, long_size, probesd_get_bool(config, "raw_pointers"));

    table->untyped_events = probesd_get(config, "descriptor_events");
    table->wants_symbols = symbolize->is_set ? symbolize->integer : !table->addresses.are_raw;
    table->uses_compact_sched = probesd_get_bool(probesd_get(config, "compact_sched"), "enabled");
    table->marker_rules = rules->count ? rules : NULL;
    table->notes_tasks = source->host->has_subscribers(source, TOPIC_TASK_EVENTS);
    table->options.notes_threads = source->host->has_subscribers(source, PROBESD_TOPIC_THREADS);
    table->options.notes_inodes = source->host->has_subscribers(source, PROBESD_TOPIC_INODES);
    table->options.keeps_common_flags = probesd_get_bool(config, "record_common_flags");
    table->options.is_restricted = source->is_restricted;
    return table;
}

/* Where format files are: in a table of texts by event, or without one in a directory. */
struct format_files {
    int directory;
    GHashTable *texts;
};

static GPtrArray *load_formats(struct probesd_source *source, struct format_files files,
                               GPtrArray *events)
{
    g_autoptr(KernelEnums) enums = kernel_enums_new(files.directory);
    GPtrArray *formats = g_ptr_array_new_with_free_func((GDestroyNotify)format_free);

    while (formats->len < events->len) {
        const char *event = events->pdata[formats->len];
        g_autoptr(GError) error = NULL;
        Format *format =
            files.texts
                ? format_from_text(event, g_hash_table_lookup(files.texts, event), enums, &error)
                : format_from_file(files.directory, event, enums, &error);

        if (format) {
            g_ptr_array_add(formats, format);
        } else {
            probesd_log(source, PROBESD_LOG_WARNING, "%s; that event is left out", error->message);
            g_ptr_array_remove_index(events, formats->len);
        }
    }
    return formats;
}

static void warn_of_withheld(struct probesd_source *source, const GPtrArray *formats,
                             uint32_t long_size)
{
    g_autoptr(GString) names = g_string_new(NULL);
    guint count = 0;

    for (guint i = 0; i < formats->len; i++) {
        const Format *format = formats->pdata[i];

        for (guint j = 0; j < format->fields->len; j++)
            if (!field_is_public(format, format_field(format, j), long_size) &&
                ++count <= MAX_WITHHELD_NAMED)
                g_string_append_printf(names, "%s%s of %s", count > 1 ? ", " : "",
                                       format_field(format, j)->name, format->name);
    }
    if (count > MAX_WITHHELD_NAMED)
        g_string_append_printf(names, " and %u more", count - MAX_WITHHELD_NAMED);
    if (count)
        probesd_log(source, PROBESD_LOG_WARNING,
                    "only root may see messages, payloads and physical addresses, so these fields "
                    "are left out: %s",
                    names->str);
}

static void add_events(struct probesd_source *source, struct table *table,
                       struct format_files files, GPtrArray *events)
{
    g_autoptr(GPtrArray) formats = load_formats(source, files, events);
    g_autoptr(GPtrArray) untyped = g_ptr_array_new();
    struct layout_options options = table->options;

    for (size_t i = 0; table->untyped_events && i < table->untyped_events->count; i++)
        g_ptr_array_extend_and_steal(
            untyped, catalog_match(events, table->untyped_events->items[i]->string));
    for (guint i = 0; i < formats->len; i++) {
        options.avoids_typed = g_ptr_array_find(untyped, events->pdata[i], NULL);
        translation_table_add(table, formats->pdata[i],
                              event_layout_new(formats->pdata[i], &options));
    }
    if (options.is_restricted)
        warn_of_withheld(source, formats, options.long_size);
}

void translation_add_events(struct probesd_source *source, struct table *table, int directory,
                            GPtrArray *events)
{
    add_events(source, table, (struct format_files){directory, NULL}, events);
}

void translation_add_texts(struct probesd_source *source, struct table *table, GHashTable *texts,
                           GPtrArray *events)
{
    add_events(source, table, (struct format_files){-1, texts}, events);
}

void translation_add_syscalls(struct probesd_source *source, struct table *table, int directory,
                              GPtrArray *events, bool keeps_strings)
{
    g_autoptr(GPtrArray) formats =
        load_formats(source, (struct format_files){directory, NULL}, events);

    for (guint i = 0; i < formats->len; i++) {
        const Format *call = formats->pdata[i];
        g_autoptr(Format) raw = syscall_as_raw(call, table->options.long_size);
        g_autoptr(Format) strings = raw && keeps_strings ? syscall_strings(call) : NULL;
        struct event_layout *layout = event_layout_new(raw ? raw : call, &table->options);

        if (strings)
            *(layout->next ? &layout->next->next : &layout->next) =
                event_layout_new(strings, &table->options);
        translation_table_add(table, call, layout);
    }
}

static ptrdiff_t read_descriptor(void *fd, char *bytes, size_t size)
{
    return read(*(const int *)fd, bytes, size);
}

static struct probesd_kernel_symbols *read_symbols(const struct addresses *addresses, int directory,
                                                   const char *path, const char **reason)
{
    if (strcmp(path, "/proc/kallsyms") == 0)
        return addresses->kallsyms->open(reason);
    int fd = openat(directory, path, O_RDONLY | O_CLOEXEC);
    *reason = "cannot be opened";
    if (fd < 0)
        return NULL;
    struct probesd_kernel_symbols *symbols =
        addresses->kallsyms->parse(read_descriptor, &fd, reason);
    close(fd);
    return symbols;
}

void translation_use_symbols(struct probesd_source *source, struct table *table,
                             struct probesd_kernel_symbols *symbols, const char *origin,
                             const char *reason)
{
    if (symbols)
        addresses_set_symbols(&table->addresses, symbols);
    else
        probesd_log(source, PROBESD_LOG_WARNING,
                    "kernel functions will show as numbers, because %s %s%s", origin, reason,
                    strcmp(reason, "shows no addresses") == 0
                        ? "; record as root, with the sysctl kernel.kptr_restrict at 0 or 1"
                        : "");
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
    if (translation_table_needs_symbols(table)) {
        const char *reason = NULL;
        struct probesd_kernel_symbols *symbols =
            read_symbols(&table->addresses, directory, kallsyms, &reason);

        translation_use_symbols(source, table, symbols, kallsyms, reason);
    }
}

#include "replay/replay_table.h"

#include "formats/translation.h"

static struct copy_ids add_copies(struct table *table, GHashTable *texts, const GPtrArray *events)
{
    const struct copy_ids ids = {g_new0(uint16_t, table->id_count), table->id_count};
    struct layout_options options = table->options;

    options.avoids_typed = true;
    /* The last id stays free, for the merger to give to records that have no layout. */
    for (guint i = 0; i < events->len && table->id_count < UINT16_MAX; i++) {
        g_autoptr(Format) format = format_from_text(
            events->pdata[i], g_hash_table_lookup(texts, events->pdata[i]), NULL, NULL);
        const uint16_t id = format->id;

        /* Each instance has its own trace_marker, so no marker repeats another. */
        if (table->layouts[id]->form != FORM_TYPED || format_is(format, "ftrace/print"))
            continue;
        g_autofree char *group = format->group;
        format->group = g_strconcat(group, COPY_GROUP_SUFFIX, NULL);
        ids.of[id] = format->id = (uint16_t)table->id_count;
        translation_table_add(table, format, event_layout_new(format, &options));
    }
    return ids;
}

struct copy_ids replay_table_fill(struct probesd_source *source, struct table *table,
                                  struct recording *recording, GPtrArray *events)
{
    if (recording->is_snapshot) {
        translation_add_events(source, table, recording->fd, events);
        translation_finish(source, table, recording->fd, "kallsyms");
        return (struct copy_ids){0};
    }
    table->has_big_endian_printk = recording->is_big_endian;
    if (recording->uname && g_str_has_suffix(recording->uname, " s390x"))
        addresses_set_overlapping(&table->addresses);
    translation_add_texts(source, table, recording->formats, events);
    if (recording->printk_formats)
        addresses_add_strings(&table->addresses, recording->printk_formats);
    if (translation_table_needs_symbols(table)) {
        const char *reason = recording->symbols_fault;
        struct probesd_kernel_symbols *symbols =
            recording->symbol_loader
                ? symbol_loader_finish(g_steal_pointer(&recording->symbol_loader), &reason)
                : NULL;

        translation_use_symbols(source, table, symbols, "the file's symbol table", reason);
    }
    g_clear_pointer(&recording->symbol_loader, symbol_loader_cancel);
    return recording->has_several_instances ? add_copies(table, recording->formats, events)
                                            : (struct copy_ids){0};
}

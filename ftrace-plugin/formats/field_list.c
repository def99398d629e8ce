#include "formats/field_list.h"

#include "formats/event_type.h"
#include "trace_fields.h"

enum {
    LINE_WIDTH = 100,
};

static const char *const kind_notes[] = {
    [FIELD_KIND_POINTER] = "pointer",       [FIELD_KIND_SYMBOL] = "function",
    [FIELD_KIND_DEVICE] = "MAJOR,MINOR",    [FIELD_KIND_IP_ADDRESS] = "IP address",
    [FIELD_KIND_STACK] = "stack",           [FIELD_KIND_SYSCALL] = "system call",
    [FIELD_KIND_RESULT] = "number or error"};

static void add_value_names(GStrvBuilder *lines, const struct field *field, int indent)
{
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) line = g_string_new(NULL);

    for (guint i = 0; i < field->tables->len; i++) {
        const Pftrace__NameTable *table = field->tables->pdata[i];

        for (size_t j = 0; j < table->n_names; j++) {
            char *name = table->names[j]->name;

            if (!g_hash_table_add(listed, name))
                continue;
            if (line->len && line->len + 1 + strlen(name) > LINE_WIDTH) {
                g_strv_builder_add(lines, line->str);
                g_string_truncate(line, 0);
            }
            g_string_append_printf(line, "%*s%s", line->len ? 1 : indent, "", name);
        }
    }
    if (line->len)
        g_strv_builder_add(lines, line->str);
}

char **field_list_lines(const Format *format)
{
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    int width = 0;

    for (guint i = 0; i < format->fields->len; i++)
        width = MAX(width, (int)strlen(format_field(format, i)->name));
    for (guint i = 0; i < format->fields->len; i++) {
        const struct field *field = format_field(format, i);
        const size_t kind = field_kind(format, field, sizeof(long));
        const char *note = field->tables->len ? field_has_flags(field) ? "flags" : "named"
                           : kind < G_N_ELEMENTS(kind_notes) ? kind_notes[kind]
                                                             : NULL;
        g_autoptr(GString) line = g_string_new(NULL);

        g_string_printf(line, "    %-*s  %s", width, field->name, field->type);
        if (field->is_array)
            g_string_append_printf(line, "[%.0u]", field->element_count);
        if (note)
            g_string_append_printf(line, "  (%s)", note);
        g_strv_builder_add(lines, line->str);
        add_value_names(lines, field, width + 8);
    }
    return g_strv_builder_end(lines);
}

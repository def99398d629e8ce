#include "formats/syscall_format.h"

#include "formats/format_file.h"

static void append_field(GString *text, const char *type, const char *name,
                         const struct field *place)
{
    g_string_append_printf(text, "field:%s %s; offset:%u; size:%u; signed:%d;\n", type, name,
                           place->offset, place->size, place->is_signed);
}

static Format *format_with_fields(const Format *call, const char *event, const GString *fields)
{
    g_autoptr(GString) text = g_string_new(NULL);

    g_string_printf(text, "name: %s\nID: %u\n", strchr(event, '/') + 1, call->id);
    for (guint i = 0; i < call->common_fields->len; i++) {
        const struct field *field = &g_array_index(call->common_fields, struct field, i);

        append_field(text, field->type, field->name, field);
    }
    g_string_append_printf(text, "%s\nprint fmt: \"\"", fields->str);
    return format_from_text(event, text->str, NULL, NULL);
}

Format *syscall_as_raw(const Format *call, uint32_t long_size)
{
    const struct field *number = fields_find(call->fields, "__syscall_nr");
    const struct field *result = fields_find(call->fields, "ret");
    const bool is_exit = g_str_has_prefix(call->name, "sys_exit_");
    g_autoptr(GString) fields = g_string_new(NULL);
    struct field arguments = {0};

    if (!number || (is_exit && !result))
        return NULL;
    append_field(fields, "int", "id", number);
    if (is_exit) {
        append_field(fields, "long", "ret", result);
        return format_with_fields(call, "raw_syscalls/sys_exit", fields);
    }
    for (guint i = 0; i < call->fields->len; i++) {
        const struct field *field = format_field(call, i);

        if (!is_syscall_argument(field))
            continue;
        if (!arguments.size)
            arguments.offset = field->offset;
        if (field->offset != arguments.offset + arguments.size || field->size != long_size)
            return NULL;
        arguments.size += long_size;
    }
    if (arguments.size)
        append_field(fields, "unsigned long", "args[]", &arguments);
    return format_with_fields(call, "raw_syscalls/sys_enter", fields);
}

Format *syscall_strings(const Format *call)
{
    g_autoptr(GString) fields = g_string_new(NULL);

    for (guint i = 0; i < call->fields->len; i++) {
        const struct field *field = format_field(call, i);

        /* The copy of the argument NAME is called __NAME_val. */
        if (field->extent != EXTENT_DATA_LOC || !g_pattern_match_simple("__?*_val", field->name))
            continue;
        g_autofree char *name =
            g_strndup(field->name + strlen("__"), strlen(field->name) - strlen("___val"));
        append_field(fields, "__data_loc char[]", name, field);
    }
    if (!fields->len || !g_str_has_prefix(call->name, "sys_enter_"))
        return NULL;
    g_autofree char *event =
        g_strconcat("probesd_paths/sys_path_", call->name + strlen("sys_enter_"), NULL);
    return format_with_fields(call, event, fields);
}

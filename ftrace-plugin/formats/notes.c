#include "formats/notes.h"

const struct field *find_word(const struct format *format, const char *name)
{
    const struct field *field = format_find(format, name);

    return field && !field->is_array && (field->size == 4 || field->size == 8) ? field : NULL;
}

static void add_thread_note(GArray *steps, enum step_kind kind, const struct field *field)
{
    const struct step step = {.kind = kind,
                              .integer = integer_at(field->offset, sizeof(int32_t), true)};

    g_array_append_val(steps, step);
}

void add_thread_notes(GArray *steps, const struct format *format)
{
    const bool is_change =
        strcmp(format->name, "task_rename") == 0 || strcmp(format->name, "task_newtask") == 0;

    for (guint i = 0; i < format->fields->len; i++) {
        const struct field *field = format_field(format, i);

        if (!field->is_array && strcmp(field->type, "pid_t") == 0 && field->size == sizeof(int32_t))
            add_thread_note(steps, is_change ? STEP_NOTE_CHANGED_THREAD : STEP_NOTE_THREAD, field);
    }
    if (is_change && !fields_find(format->fields, "pid"))
        add_thread_note(steps, STEP_NOTE_CHANGED_THREAD, format_find(format, "common_pid"));
}

static const struct field *find_device(const struct format *format)
{
    for (guint i = 0; i < format->fields->len; i++)
        if (field_value_type(format, format_field(format, i), sizeof(long)).meaning == MEANS_DEVICE)
            return format_field(format, i);
    return NULL;
}

void add_inode_note(GArray *steps, const struct format *format)
{
    const struct field *inode = find_word(format, find_word(format, "ino") ? "ino" : "i_ino");
    const struct field *device = inode ? find_device(format) : NULL;
    const struct field *fsid = fields_find(format->fields, "fsid");
    const bool has_fsid = fsid && fsid->extent == EXTENT_FIXED && fsid->size >= sizeof(uint32_t);
    const struct field *place = device || !has_fsid ? device : find_word(format, "root_objectid");

    if (!inode || !place)
        return;
    const struct step step = {.kind = device ? STEP_NOTE_INODE : STEP_NOTE_SUBVOLUME_INODE,
                              .integer = integer_at(inode->offset, inode->size, false),
                              .partner = integer_at(place->offset, place->size, false),
                              .size = has_fsid ? fsid->offset : 0};
    g_array_append_val(steps, step);
}

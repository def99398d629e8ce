#include "formats/format.h"

#define PRINT_FORMAT_LABEL "\nprint fmt:"

enum {
    MAX_FIELD_SIZE = 1 << 20, /* of a sub-buffer */
    MAX_FIELDS = 512,
};

static void free_table(void *table)
{
    pftrace__name_table__free_unpacked(table, NULL);
}

static void clear_field(void *data)
{
    struct field *field = data;

    g_free(field->name);
    g_free(field->type);
    g_clear_pointer(&field->tables, g_ptr_array_unref);
}

static bool read_number(const char *text, const char *label, uint32_t max, uint32_t *number)
{
    const char *at = strstr(text, label);
    char *end = NULL;
    const guint64 value = at ? g_ascii_strtoull(at + strlen(label), &end, 10) : 0;

    *number = (uint32_t)value;
    return at && end != at + strlen(label) && value <= max;
}

/* Cuts every [...] out of a declaration. A bound may be any C expression, so only digits count. */
static void take_brackets(char *declaration, struct field *field)
{
    for (char *open; (open = strchr(declaration, '['));) {
        char *close = open;
        char *digits_end;
        const guint64 count = g_ascii_strtoull(open + 1, &digits_end, 10);

        for (int depth = 1; depth && close[1]; close++)
            depth += (close[1] == '[') - (close[1] == ']');
        const uint32_t bound = digits_end == close && count < MAX_FIELD_SIZE ? (uint32_t)count : 0;
        field->element_count = field->is_array ? field->element_count * bound : bound;
        field->is_array = true;
        memset(open, ' ', (size_t)(close - open) + 1);
    }
}

static bool parse_declaration(char *declaration, struct field *field)
{
    take_brackets(declaration, field);
    g_strstrip(declaration);
    char *name = declaration + strlen(declaration);
    while (name > declaration && name[-1] != ' ' && name[-1] != '*')
        name--;
    if (name == declaration || !*name)
        return false;
    field->name = g_strdup(name);
    *name = '\0';

    if (g_str_has_prefix(declaration, "__data_loc "))
        field->extent = EXTENT_DATA_LOC;
    else if (g_str_has_prefix(declaration, "__rel_loc "))
        field->extent = EXTENT_REL_LOC;
    else if (field->size == 0)
        field->extent = EXTENT_TRAILING;
    const bool is_located = field->extent == EXTENT_DATA_LOC || field->extent == EXTENT_REL_LOC;
    field->type = g_strstrip(g_strdup(is_located ? strchr(declaration, ' ') : declaration));
    field->is_array |= field->extent != EXTENT_FIXED;
    /* A synthetic event pads the location to eight bytes. */
    return !is_located || field->size == sizeof(uint32_t) || field->size == sizeof(uint64_t);
}

static bool parse_field(char *line, struct field *field)
{
    const char *attributes = strstr(line, "offset:");
    uint32_t is_signed = 0;

    /* The declaration itself may end in "offset". */
    if (!attributes || !strchr(line, ';') ||
        !read_number(attributes, "offset:", UINT16_MAX, &field->offset) ||
        !read_number(attributes, "size:", MAX_FIELD_SIZE, &field->size))
        return false;
    read_number(attributes, "signed:", 1, &is_signed);
    field->is_signed = is_signed;
    field->tables = g_ptr_array_new_with_free_func(free_table);
    *strchr(line, ';') = '\0';
    return parse_declaration(g_strchug(line), field);
}

GArray *fields_parse(const char *text, GError **error)
{
    const char *end = strstr(text, PRINT_FORMAT_LABEL);
    g_autofree char *copy = end ? g_strndup(text, (gsize)(end - text)) : g_strdup(text);
    g_autoptr(GArray) fields = g_array_new(false, true, sizeof(struct field));

    g_array_set_clear_func(fields, clear_field);
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        if (!g_str_has_prefix(g_strchug(line), "field:"))
            continue;
        if (fields->len == MAX_FIELDS) {
            fail(error, EBADMSG, "it has over %d fields", MAX_FIELDS);
            return NULL;
        }
        g_array_set_size(fields, fields->len + 1);
        if (!parse_field(line + strlen("field:"),
                         &g_array_index(fields, struct field, fields->len - 1))) {
            fail(error, EBADMSG, "field %u is not understood", fields->len);
            return NULL;
        }
    }
    return g_steal_pointer(&fields);
}

struct field *fields_find(const GArray *fields, const char *name)
{
    for (guint i = 0; i < fields->len; i++)
        if (strcmp(g_array_index(fields, struct field, i).name, name) == 0)
            return &g_array_index(fields, struct field, i);
    return NULL;
}

/* Moves the fields that follow the common ones to an array of their own. */
static GArray *split_off_own_fields(GArray *all)
{
    GArray *own = g_array_new(false, false, sizeof(struct field));
    guint common = 0;

    while (common < all->len &&
           g_str_has_prefix(g_array_index(all, struct field, common).name, "common_"))
        common++;
    g_array_set_clear_func(own, clear_field);
    for (guint i = common; i < all->len; i++) {
        g_array_append_val(own, g_array_index(all, struct field, i));
        g_array_index(all, struct field, i) = (struct field){0};
    }
    g_array_set_size(all, common);
    return own;
}

static bool has_common_fields(const struct format *format)
{
    const struct field *type = fields_find(format->common_fields, "common_type");
    const struct field *pid = fields_find(format->common_fields, "common_pid");

    return type && type->offset == 0 && type->size == sizeof(uint16_t) && pid &&
           pid->size == sizeof(int32_t);
}

struct format *format_parse(const char *group, const char *text, GError **error)
{
    uint32_t id;

    if (!g_str_has_prefix(text, "name: ") || !read_number(text, "\nID:", UINT16_MAX, &id)) {
        fail(error, EBADMSG, "it does not begin with a name and an ID");
        return NULL;
    }
    GArray *fields = fields_parse(text, error);
    if (!fields)
        return NULL;
    const char *name = text + strlen("name: ");
    const char *print_format = strstr(text, PRINT_FORMAT_LABEL);
    struct format *format = g_new(struct format, 1);
    *format = (struct format){.group = g_strdup(group),
                              .name = g_strndup(name, strcspn(name, "\r\n")),
                              .id = (uint16_t)id,
                              .common_fields = fields,
                              .fields = split_off_own_fields(fields)};
    /* Without its last part, the file may have been cut in the middle of its fields. */
    if (!has_common_fields(format) || !print_format) {
        fail(error, EBADMSG, "it lacks common_type, common_pid or its print fmt");
        format_free(format);
        return NULL;
    }
    format->print_format = g_strdup(print_format + strlen(PRINT_FORMAT_LABEL));
    return format;
}

void format_free(struct format *format)
{
    g_array_unref(format->common_fields);
    g_array_unref(format->fields);
    g_free(format->group);
    g_free(format->name);
    g_free(format->print_format);
    g_free(format);
}

bool format_is(const struct format *format, const char *event)
{
    const size_t length = strlen(format->group);

    return strncmp(event, format->group, length) == 0 && event[length] == '/' &&
           strcmp(event + length + 1, format->name) == 0;
}

struct field *format_find(const struct format *format, const char *name)
{
    struct field *own = fields_find(format->fields, name);

    return own ? own : fields_find(format->common_fields, name);
}

char *field_unique_name(const struct format *format, const struct field *field)
{
    for (guint i = 0; i < format->fields->len; i++)
        if (format_field(format, i) == field && fields_find(format->fields, field->name) != field)
            return g_strdup_printf("%s_%u", field->name, i + 1);
    return g_strdup(field->name);
}

uint64_t field_mask(const struct field *field)
{
    return field->size < sizeof(uint64_t) ? (UINT64_C(1) << 8 * field->size) - 1 : UINT64_MAX;
}

bool field_has_flags(const struct field *field)
{
    for (guint i = 0; i < field->tables->len; i++)
        if (((const Pftrace__NameTable *)field->tables->pdata[i])->are_flags)
            return true;
    return false;
}

const Pftrace__NameTable *field_find_name(const struct field *field, const char *name,
                                          uint64_t *value)
{
    for (guint i = 0; i < field->tables->len; i++) {
        const Pftrace__NameTable *table = field->tables->pdata[i];

        for (size_t j = 0; j < table->n_names; j++)
            if (strcmp(table->names[j]->name, name) == 0) {
                *value = table->names[j]->value;
                return table;
            }
    }
    return NULL;
}

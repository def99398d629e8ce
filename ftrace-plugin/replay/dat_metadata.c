/* The blocks that hold copies of tracefs's files. They are the same in both versions. */
#include "replay/dat_file.h"

const char *dat_block_name(enum dat_id id)
{
    static const char *const names[] = {
        [DAT_HEADERS] = "page header",           [DAT_FTRACE_FORMATS] = "list of ftrace formats",
        [DAT_FORMATS] = "list of event formats", [DAT_KALLSYMS] = "symbol table",
        [DAT_PRINTK] = "list of printk formats", [DAT_CMDLINES] = "list of thread names"};

    return names[id];
}

static void read_headers(struct recording *recording, Cursor *cursor)
{
    g_autofree char *label = take_name(cursor);
    g_autofree char *header_page = take_blob(cursor, 8);

    g_free(take_name(cursor));
    cursor_skip(cursor, take_number(cursor, 8));
    if (strcmp(label, "header_page") != 0 ||
        !page_layout_parse(header_page, &recording->layout, NULL))
        cursor_fail(cursor, "does not describe a page of the ring buffer");
}

/* A format is parsed only if its event is wanted. One without a name is left out here, and its
 * records then count as undecodable. */
static void add_format(struct recording *recording, const char *group, char *taken)
{
    g_autofree char *text = taken;

    if (!g_str_has_prefix(text, "name: "))
        return;
    const char *start = text + strlen("name: ");
    g_autofree char *event = g_strndup(start, MIN(strcspn(start, "\r\n"), MAX_DAT_NAME));
    g_autofree char *name = g_strconcat(group, "/", event, NULL);
    if (g_hash_table_contains(recording->formats, name))
        return;
    g_hash_table_insert(recording->formats, name, g_steal_pointer(&text));
    g_ptr_array_add(recording->catalog, g_steal_pointer(&name));
}

/* Takes a count of things, of which `*left` may still come. */
static uint64_t take_count(Cursor *cursor, uint64_t *left)
{
    const uint64_t count = take_number(cursor, 4);

    if (count > *left) {
        cursor_fail(cursor, "has more than 65536 entries");
        return 0;
    }
    *left -= count;
    return count;
}

static void read_group(struct recording *recording, const char *group, uint64_t *formats_left,
                       Cursor *cursor)
{
    for (uint64_t count = take_count(cursor, formats_left); count && !cursor->fault; count--)
        add_format(recording, group, take_blob(cursor, 8));
}

static void read_groups(struct recording *recording, uint64_t *formats_left, Cursor *cursor)
{
    uint64_t groups_left = MAX_DAT_FORMATS;

    for (uint64_t count = take_count(cursor, &groups_left); count && !cursor->fault; count--) {
        g_autofree char *group = take_name(cursor);

        read_group(recording, group, formats_left, cursor);
    }
}

void dat_read_symbols(struct recording *recording, enum compression compression, Cursor *cursor)
{
    const uint64_t stored_size = take_number(cursor, 4);

    cursor_skip(cursor, compression ? 4 : 0); /* the decompressed size */
    const uint64_t offset = cursor->at;
    cursor_skip(cursor, stored_size);
    if (cursor->fault)
        recording->symbols_fault = cursor->fault;
    else
        recording->symbol_loader = symbol_loader_start(recording->kallsyms, recording->fd, offset,
                                                       stored_size, compression);
}

void dat_read_block(struct dat_file *dat, enum dat_id id, Cursor *cursor)
{
    struct recording *recording = dat->recording;
    uint64_t formats_left = MAX_DAT_FORMATS;

    cursor->allocated = 0;
    switch (id) {
    case DAT_HEADERS:
        read_headers(recording, cursor);
        break;
    case DAT_FTRACE_FORMATS:
        read_group(recording, "ftrace", &formats_left, cursor);
        break;
    case DAT_FORMATS:
        read_groups(recording, &formats_left, cursor);
        break;
    case DAT_KALLSYMS:
        dat_read_symbols(recording, COMPRESSION_NONE, cursor);
        break;
    case DAT_PRINTK:
        recording->printk_formats = take_blob(cursor, 4);
        break;
    default:
        recording->thread_names = take_blob(cursor, 8);
        break;
    }
}

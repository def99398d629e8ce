/* Version 6 has its parts one after another. Version 7 has sections in any order, which a chain of
 * lists of options points to. */
#include "replay/dat_file.h"

enum {
    TAG_SIZE = 10,
    SECTION_IS_COMPRESSED = 1,
};

static bool check_part(const Cursor *cursor, const char *part, GError **error)
{
    return !cursor->fault || fail(error, EIO, "its %s %s", part, cursor->fault);
}

static Cursor cursor_at(const struct dat_file *dat, uint64_t offset)
{
    return cursor_in_file(dat->recording->file, dat->recording->file_size, offset,
                          dat->recording->is_big_endian);
}

static void note_lost_pages(struct dat_file *dat, const char *part, const char *fault)
{
    dat->recording->is_incomplete = true;
    probesd_log(dat->source, PROBESD_LOG_WARNING,
                "the file's %s %s, so events may be missing from the trace", part, fault);
}

/* Follows the tag "flyrecord". */
static void read_table_6(struct dat_file *dat, uint32_t index, uint64_t cpu_count, Cursor *cursor)
{
    struct dat_instance *instance = dat->instances->pdata[index];
    struct page_run run = {.instance = index, .page_size = dat->page_size};

    for (; (uint64_t)run.cpu < cpu_count && !cursor->fault; run.cpu++)
        dat_read_run(dat, run, cursor);
    /* Some versions of trace-cmd leave the clock out, or garble it. */
    Cursor rest = *cursor;
    const uint64_t size = dat->has_clock_option ? take_number(&rest, 8) : 0;
    g_autofree char *clocks = take_bytes(&rest, MIN(size, MAX_DAT_NAME));
    instance->clock = dat_chosen_clock(clocks);
}

static void read_instance_6(struct dat_file *dat, uint32_t index, uint64_t cpu_count,
                            Cursor *cursor)
{
    struct dat_instance *instance = dat->instances->pdata[index];
    g_autofree char *tag = take_bytes(cursor, TAG_SIZE);

    instance->is_text = g_str_has_prefix(tag, "latency");
    if (strcmp(tag, "flyrecord") == 0)
        read_table_6(dat, index, cpu_count, cursor);
    else if (!instance->is_text)
        cursor_fail(cursor, "is not where it should be");
}

static bool read_options_6(struct dat_file *dat, Cursor *cursor, GError **error)
{
    const uint64_t start = cursor->at;
    g_autofree char *tag = take_bytes(cursor, TAG_SIZE);

    if (!cursor->fault && !g_str_has_prefix(tag, "options")) {
        *cursor = cursor_at(dat, start);
        return true;
    }
    cursor->allocated = 0;
    for (enum dat_id id; (id = (enum dat_id)take_number(cursor, 2)) != DAT_DONE;)
        if (!dat_read_option(dat, id, cursor, error))
            return false;
    return check_part(cursor, "list of options", error);
}

bool dat_read_version_6(struct dat_file *dat, Cursor *cursor, GError **error)
{
    dat_add_instance(dat, g_strdup(""), cursor);
    for (enum dat_id id = DAT_HEADERS; id <= DAT_CMDLINES; id++) {
        dat_read_block(dat, id, cursor);
        if (!check_part(cursor, dat_block_name(id), error))
            return false;
    }
    const uint64_t cpu_count = take_number(cursor, 4);
    if (!read_options_6(dat, cursor, error))
        return false;
    read_instance_6(dat, 0, cpu_count, cursor);
    if (!check_part(cursor, "table of CPUs", error))
        return false;
    for (uint32_t i = 1; i < dat->instances->len; i++) {
        const struct dat_instance *instance = dat->instances->pdata[i];
        g_autofree char *part = g_strdup_printf("table of CPUs for instance %s", instance->name);
        Cursor table = cursor_at(dat, instance->offset);

        read_instance_6(dat, i, cpu_count, &table);
        if (table.fault)
            note_lost_pages(dat, part, table.fault);
    }
    return true;
}

/* Takes a section's header, and returns how its body is compressed. */
static enum compression enter_section(const struct dat_file *dat, enum dat_id id, Cursor *cursor)
{
    const uint64_t found_id = take_number(cursor, 2);
    const bool is_compressed = take_number(cursor, 2) & SECTION_IS_COMPRESSED;

    cursor_skip(cursor, 4 + 8); /* its description and its size */
    if (found_id != id)
        cursor_fail(cursor, "is not where it should be");
    return is_compressed ? dat->compression : COMPRESSION_NONE;
}

static Cursor open_section(const struct dat_file *dat, enum dat_id id, uint64_t offset)
{
    Cursor cursor = cursor_at(dat, offset);
    const enum compression compression = enter_section(dat, id, &cursor);

    return compression ? cursor_decompress(&cursor, compression) : cursor;
}

/* An instance's pages are listed after them, so a file that is cut loses its last lists. */
static bool read_options_7(struct dat_file *dat, uint64_t offset, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    const char *fault = NULL;

    for (uint64_t allocated = 0; offset && !fault;) {
        g_auto(Cursor) cursor = open_section(dat, DAT_DONE, offset);

        cursor.allocated = allocated;
        if (!g_hash_table_add(seen, g_memdup2(&offset, sizeof offset)))
            cursor_fail(&cursor, "runs in a circle");
        if (g_hash_table_size(seen) > MAX_DAT_OPTION_SECTIONS)
            cursor_fail(&cursor, "has more than 4096 sections");
        for (enum dat_id id; (id = (enum dat_id)take_number(&cursor, 2)) != DAT_DONE;)
            if (!dat_read_option(dat, id, &cursor, error))
                return false;
        cursor_skip(&cursor, 4);
        offset = take_number(&cursor, 8);
        /* What was decompressed counts too, even if it is not taken. */
        allocated = cursor.owned ? allocated + cursor.end : cursor.allocated;
        if (allocated > MAX_DAT_SECTION)
            cursor_fail(&cursor, "is larger than the limit of 128 MiB");
        fault = cursor.fault;
    }
    if (fault && !dat->recording->runs->len)
        return fail(error, EIO, "its list of options, which says where the events are, %s", fault);
    if (fault)
        note_lost_pages(dat, "list of options", fault);
    return true;
}

static void find_symbols(struct dat_file *dat)
{
    Cursor cursor = cursor_at(dat, dat->sections[DAT_KALLSYMS]);
    const enum compression compression = enter_section(dat, DAT_KALLSYMS, &cursor);

    if (dat->sections[DAT_KALLSYMS])
        dat_read_symbols(dat->recording, compression, &cursor);
}

static bool read_block_7(struct dat_file *dat, enum dat_id id, GError **error)
{
    if (!dat->sections[id])
        return id != DAT_HEADERS || fail(error, EIO, "it has no %s", dat_block_name(id));
    g_auto(Cursor) cursor = open_section(dat, id, dat->sections[id]);
    dat_read_block(dat, id, &cursor);
    if (id <= DAT_FORMATS)
        return check_part(&cursor, dat_block_name(id), error);
    if (cursor.fault)
        probesd_log(dat->source, PROBESD_LOG_WARNING, "the file's %s %s, and is left out",
                    dat_block_name(id), cursor.fault);
    return true;
}

/* Whether an instance's pages are compressed is told by the header of their section. */
static void find_compression_of_pages(struct dat_file *dat)
{
    enum compression compressions[MAX_DAT_INSTANCES];
    GArray *runs = dat->recording->runs;

    for (guint i = 0; i < dat->instances->len; i++) {
        Cursor cursor = cursor_at(dat, ((struct dat_instance *)dat->instances->pdata[i])->offset);
        const enum compression compression = enter_section(dat, DAT_BUFFER, &cursor);

        compressions[i] = cursor.fault ? dat->compression : compression;
    }
    for (guint i = 0; i < runs->len; i++) {
        struct page_run *run = &g_array_index(runs, struct page_run, i);

        run->compression = compressions[run->instance];
    }
}

bool dat_read_version_7(struct dat_file *dat, Cursor *cursor, GError **error)
{
    g_autofree char *method = take_name(cursor);

    g_free(take_name(cursor));
    const uint64_t first_options = take_number(cursor, 8);
    if (!check_part(cursor, "header", error))
        return false;
    dat->has_sections = true;
    if (strcmp(method, "zlib") == 0)
        dat->compression = COMPRESSION_ZLIB;
    else if (strcmp(method, "zstd") == 0)
        dat->compression = COMPRESSION_ZSTD;
    else if (strcmp(method, "none") != 0)
        return fail(error, EIO, "it is compressed with \"%s\"; probesd reads zlib and zstd",
                    method);
    if (!read_options_7(dat, first_options, error))
        return false;
    find_symbols(dat);
    for (enum dat_id id = DAT_HEADERS; id <= DAT_CMDLINES; id++)
        if (id != DAT_KALLSYMS && !read_block_7(dat, id, error))
            return false;
    find_compression_of_pages(dat);
    return true;
}

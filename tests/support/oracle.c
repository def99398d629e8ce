#include "support/oracle.h"

#include "support/test.h"

#include <glob.h>
#include <traceevent/kbuffer.h>

static char *read_if_present(const Oracle *oracle, const char *name)
{
    g_autofree char *path = g_build_filename(oracle->snapshot, name, NULL);

    return g_file_test(path, G_FILE_TEST_EXISTS) ? read_file(path) : g_strdup("");
}

static glob_t find_files(const Oracle *oracle, const char *pattern)
{
    g_autofree char *path = g_build_filename(oracle->snapshot, pattern, NULL);
    glob_t found;

    ck_assert_msg(glob(path, 0, NULL, &found) == 0, "there is no %s", path);
    return found;
}

static char *parent_name(const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);

    return g_path_get_basename(parent);
}

static void load_page_layout(Oracle *oracle)
{
    g_autofree char *header = read_if_present(oracle, "events/header_page");
    g_autofree char *kilobytes = read_if_present(oracle, "buffer_subbuf_size_kb");

    ck_assert_int_eq(tep_parse_header_page(oracle->tep, header, strlen(header), sizeof(long)), 0);
    tep_set_long_size(oracle->tep, tep_get_header_page_size(oracle->tep));
    oracle->page_size = *kilobytes ? strtoul(kilobytes, NULL, 10) * 1024
                                   : (size_t)tep_get_sub_buffer_size(oracle->tep);
}

static void load_formats(const Oracle *oracle)
{
    glob_t found = find_files(oracle, "events/*/*/format");

    for (size_t i = 0; i < found.gl_pathc; i++) {
        g_autofree char *text = read_file(found.gl_pathv[i]);
        g_autofree char *event = g_path_get_dirname(found.gl_pathv[i]);
        g_autofree char *group = parent_name(event);
        char *print_format = strstr(text, "\nprint fmt:");

        /* Only trace_printk's text is compared, and the library leaks on some of the others. */
        if (print_format && !g_str_has_suffix(event, "ftrace/bprint"))
            *print_format = '\0';
        g_autofree char *format = print_format && !*print_format
                                      ? g_strconcat(text, "\nprint fmt: \"\"\n", NULL)
                                      : g_strdup(text);
        tep_parse_event(oracle->tep, format, strlen(format), group);
    }
    globfree(&found);
}

static char *symbol_key(uint64_t address, const char *name)
{
    return g_strdup_printf("%" G_GINT64_MODIFIER "x %s", address, name);
}

static void load_symbols(const Oracle *oracle)
{
    g_autofree char *text = read_if_present(oracle, "kallsyms");

    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        const uint64_t address = g_ascii_strtoull(strsep(&line, " "), NULL, 16);
        const char *type = strsep(&line, " ");
        char *name = strsep(&line, "\t");

        if (!address || !name || !strchr("tTwW", *type))
            continue;
        tep_register_function(oracle->tep, name, address, NULL);
        g_hash_table_add(oracle->symbols, symbol_key(address, name));
    }
    /* The library gives the last function no extent. */
    tep_register_function(oracle->tep, (char[]){"end"}, UINT64_MAX, NULL);
}

static void load_strings(const Oracle *oracle)
{
    g_autofree char *text = read_if_present(oracle, "printk_formats");

    tep_parse_printk_formats(oracle->tep, text);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        const uint64_t address = g_ascii_strtoull(line, NULL, 16);
        const char *quote = strchr(line, '"');

        if (quote && quote[1])
            g_hash_table_insert(oracle->strings, g_memdup2(&address, sizeof address),
                                g_strndup(quote + 1, strlen(quote) - 2));
    }
}

Oracle *oracle_open(const char *snapshot)
{
    Oracle *oracle = g_new0(Oracle, 1);

    tep_set_loglevel(TEP_LOG_NONE);
    oracle->snapshot = g_strdup(snapshot);
    oracle->tep = tep_alloc();
    oracle->symbols = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    oracle->strings = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
    tep_set_file_bigendian(oracle->tep, TEP_LITTLE_ENDIAN);
    load_page_layout(oracle);
    load_formats(oracle);
    load_symbols(oracle);
    load_strings(oracle);
    return oracle;
}

void oracle_free(Oracle *oracle)
{
    tep_free(oracle->tep);
    g_hash_table_unref(oracle->symbols);
    g_hash_table_unref(oracle->strings);
    g_free(oracle->snapshot);
    g_free(oracle);
}

static void walk_cpu(const Oracle *oracle, const char *path, oracle_record_fn *visit, void *data)
{
    struct kbuffer *buffer =
        kbuffer_alloc(tep_get_long_size(oracle->tep) == 8 ? KBUFFER_LSIZE_8 : KBUFFER_LSIZE_4,
                      KBUFFER_ENDIAN_LITTLE);
    g_autofree char *directory = parent_name(path);
    struct tep_record record = {.cpu = (int)strtol(directory + strlen("cpu"), NULL, 10)};
    g_autofree char *pages = NULL;
    gsize size = 0;

    ck_assert(g_file_get_contents(path, &pages, &size, NULL));
    for (size_t at = 0; at + oracle->page_size <= size; at += oracle->page_size) {
        kbuffer_load_subbuffer(buffer, pages + at);
        for (record.data = kbuffer_read_event(buffer, &record.ts); record.data;
             record.data = kbuffer_next_event(buffer, &record.ts)) {
            record.size = kbuffer_event_size(buffer);
            visit(oracle, &record, data);
        }
    }
    kbuffer_free(buffer);
}

void oracle_walk(const Oracle *oracle, oracle_record_fn *visit, void *data)
{
    glob_t found = find_files(oracle, "per_cpu/cpu*/trace_pipe_raw");

    for (size_t i = 0; i < found.gl_pathc; i++)
        walk_cpu(oracle, found.gl_pathv[i], visit, data);
    globfree(&found);
}

bool oracle_is_symbol(const Oracle *oracle, uint64_t address, const char *name)
{
    g_autofree char *key = symbol_key(tep_find_function_address(oracle->tep, address), name);

    return g_hash_table_contains(oracle->symbols, key);
}

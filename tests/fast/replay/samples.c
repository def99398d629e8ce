#include "fast/replay/samples.h"

static void unpack(const char *path)
{
    g_autofree char *archive = source_path(path);
    g_autoptr(Run) tar = RUN_PROGRAM("tar", "--no-same-owner", "-xJf", archive);

    assert_status(tar, 0);
}

void unpack_samples(void)
{
    unpack("tests/fixtures/trace-cmd/linux-6.12.tar.xz");
    unpack("tests/fixtures/trace-cmd/foreign.tar.xz");
}

GByteArray *load_bytes(const char *path)
{
    char *contents;
    gsize size;

    ck_assert(g_file_get_contents(path, &contents, &size, NULL));
    return g_byte_array_new_take((uint8_t *)contents, size);
}

size_t find_bytes(const GByteArray *bytes, const void *wanted, size_t size)
{
    const uint8_t *found = memmem(bytes->data, bytes->len, wanted, size);

    ck_assert_ptr_nonnull(found);
    return (size_t)(found - bytes->data);
}

static void append_number(GByteArray *bytes, uint64_t number, guint width)
{
    g_byte_array_append(bytes, (const uint8_t *)&number, width);
}

void add_option(const char *path, uint16_t id, const void *data, uint32_t size)
{
    g_autoptr(GByteArray) file = load_bytes(path);
    const uint64_t section = file->len;
    char *link = (char *)file->data + 18; /* the compression's name, and then its version */
    uint64_t first_section;

    link += strlen(link) + 1;
    link += strlen(link) + 1;
    memcpy(&first_section, link, sizeof first_section);
    memcpy(link, &section, sizeof section);
    append_number(file, 0, 8); /* a section of options, not compressed */
    append_number(file, 6 + size + 6 + 8, 8);
    append_number(file, id, 2);
    append_number(file, size, 4);
    g_byte_array_append(file, data, size);
    append_number(file, 0, 2);
    append_number(file, 8, 4);
    append_number(file, first_section, 8);
    write_bytes(ALTERED, file->data, file->len);
}

Run *convert_with(const char *path, const char *instance, bool is_compact)
{
    g_autofree char *config = g_strdup_printf(
        "{\"data_sources\": [{\"config\": {\"name\": \"linux.ftrace\", \"ftrace_config\": {"
        "\"raw_pointers\": true, \"symbolize_ksyms\": true, \"compact_sched\": {\"enabled\": %s}"
        "}}}]}",
        is_compact ? "true" : "false");

    return run_wait(run_start(&(struct run_setup){.input = config},
                              ARGUMENTS("-c", "-", "--replay", path, "--force", "-o", CONVERTED,
                                        instance ? "-B" : NULL, instance)));
}

Run *convert(const char *path, const char *instance)
{
    return convert_with(path, instance, true);
}

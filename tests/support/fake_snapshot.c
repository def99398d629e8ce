#include "support/fake_snapshot.h"

enum {
    FIRST_ID = 300
};

static void free_ring(void *ring)
{
    fake_ring_free(ring);
}

FakeSnapshot *fake_snapshot_new(uint32_t page_size, uint32_t long_size)
{
    FakeSnapshot *snapshot = g_new(FakeSnapshot, 1);
    g_autofree char *header_page = fake_header_page(page_size, long_size);

    *snapshot = (FakeSnapshot){.page_size = page_size,
                               .long_size = long_size,
                               .ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                               .rings = g_hash_table_new_full(NULL, NULL, NULL, free_ring),
                               .pid = 100,
                               .time = 5000000000,
                               .print_format = "\"\""};
    write_file(SNAPSHOT "/events/header_page", header_page);
    return snapshot;
}

void fake_snapshot_free(FakeSnapshot *snapshot)
{
    g_hash_table_unref(snapshot->ids);
    g_hash_table_unref(snapshot->rings);
    g_free(snapshot);
}

FakeRing *fake_ring_of(FakeSnapshot *snapshot)
{
    FakeRing *ring = g_hash_table_lookup(snapshot->rings, GINT_TO_POINTER(snapshot->cpu));

    if (!ring) {
        ring = fake_ring_new(snapshot->page_size, snapshot->long_size);
        g_hash_table_insert(snapshot->rings, GINT_TO_POINTER(snapshot->cpu), ring);
    }
    return ring;
}

static bool is_relative(const struct fake_field *field)
{
    return g_str_has_prefix(field->declaration, "__rel_loc");
}

static bool is_located(const struct fake_field *field)
{
    return is_relative(field) || g_str_has_prefix(field->declaration, "__data_loc");
}

static void grow(GByteArray *record, size_t size)
{
    while (record->len < size)
        g_byte_array_append(record, (const uint8_t *)"", 1);
}

/* Appends each field, aligned as C would, and its line if there is a `format`. */
static void lay_out(const struct fake_field *fields, GByteArray *record, GArray *offsets,
                    GString *format)
{
    for (const struct fake_field *field = fields; field->declaration; field++) {
        const uint32_t alignment = field->size ? MIN(field->size & -field->size, 8) : 4;
        const uint32_t offset = (record->len + alignment - 1) / alignment * alignment;
        const size_t size = field->size ? field->size : field->byte_count;

        grow(record, offset + size);
        memcpy(record->data + offset, field->bytes ? field->bytes : &field->number,
               MIN(size, field->bytes ? field->byte_count : sizeof field->number));
        if (offsets)
            g_array_append_val(offsets, offset);
        if (format)
            g_string_append_printf(format, "\tfield:%s;\toffset:%u;\tsize:%u;\tsigned:%d;\n",
                                   field->declaration, offset, field->size, field->is_signed);
    }
    if (format)
        g_string_append_c(format, '\n');
}

static void append_located(const struct fake_field *fields, GByteArray *record,
                           const GArray *offsets)
{
    for (guint i = 0; fields[i].declaration; i++) {
        const struct fake_field *field = &fields[i];
        const uint32_t offset = g_array_index(offsets, uint32_t, i);
        const uint32_t location = (uint32_t)field->byte_count << 16 |
                                  (record->len - (is_relative(field) ? offset + field->size : 0));

        if (!is_located(field) || !field->bytes)
            continue;
        memcpy(record->data + offset, &location, sizeof location);
        g_byte_array_append(record, field->bytes, (guint)field->byte_count);
    }
}

static void lay_out_header(const FakeSnapshot *snapshot, guint id, GByteArray *record,
                           GString *format)
{
    struct fake_field header[] = {UNSIGNED("unsigned short common_type", 2, id),
                                  UNSIGNED("unsigned char common_flags", 1, 0),
                                  UNSIGNED("unsigned char common_preempt_count", 1, 0),
                                  SIGNED("int common_pid", 4, snapshot->pid),
                                  UNSIGNED("unsigned char common_preempt_lazy_count", 1, 0xff),
                                  UNSIGNED("unsigned short common_padding", 2, 0xffff),
                                  {0}};

    if (!snapshot->has_long_header)
        header[4].declaration = NULL;
    lay_out(header, record, NULL, format);
}

void fake_record(FakeSnapshot *snapshot, const char *event, const struct fake_field *fields)
{
    const guint known_id = GPOINTER_TO_UINT(g_hash_table_lookup(snapshot->ids, event));
    const guint id = known_id ? known_id : FIRST_ID + g_hash_table_size(snapshot->ids);
    g_autoptr(GString) format = known_id ? NULL : g_string_new(NULL);
    g_autoptr(GByteArray) record = g_byte_array_new();
    g_autoptr(GArray) offsets = g_array_new(false, false, sizeof(uint32_t));

    if (format)
        g_string_printf(format, "name: %s\nID: %u\nformat:\n", strchr(event, '/') + 1, id);
    lay_out_header(snapshot, id, record, format);
    lay_out(fields, record, offsets, format);
    append_located(fields, record, offsets);
    fake_ring_add(fake_ring_of(snapshot), snapshot->time, record->data, record->len);
    snapshot->time += FAKE_TIME_STEP;
    if (format) {
        g_autofree char *path = g_strdup_printf(SNAPSHOT "/events/%s/format", event);

        g_string_append_printf(format, "print fmt: %s\n", snapshot->print_format);
        write_file(path, format->str);
        g_hash_table_insert(snapshot->ids, g_strdup(event), GUINT_TO_POINTER(id));
    }
}

void fake_marker(FakeSnapshot *snapshot, const char *text)
{
    fake_record(snapshot, "ftrace/print",
                FIELDS(UNSIGNED("unsigned long ip", snapshot->long_size, 0),
                       STRING("char buf[]", 0, text)));
}

static void save_ring(void *cpu, void *ring, void *data G_GNUC_UNUSED)
{
    const GByteArray *pages = ((const FakeRing *)ring)->pages;
    g_autofree char *path =
        g_strdup_printf(SNAPSHOT "/per_cpu/cpu%d/trace_pipe_raw", GPOINTER_TO_INT(cpu));

    write_bytes(path, pages->data, pages->len);
}

void fake_snapshot_save(const FakeSnapshot *snapshot)
{
    g_hash_table_foreach(snapshot->rings, save_ring, NULL);
}

Run *fake_replay_run(const FakeSnapshot *snapshot, const char *options)
{
    g_autofree char *config = g_strdup_printf(
        "{'data_sources': [{'config': {'name': 'linux.ftrace', 'ftrace_config': {%s}}}]}", options);

    fake_snapshot_save(snapshot);
    return run_wait(
        run_start(&(struct run_setup){.input = g_strdelimit(config, "'", '"')},
                  ARGUMENTS("-c", "-", "--replay", SNAPSHOT, "--force", "-o", REPLAYED)));
}

Trace *fake_replay(const FakeSnapshot *snapshot, const char *options)
{
    g_autoptr(Run) run = fake_replay_run(snapshot, options);

    assert_status(run, 0);
    ck_assert_str_eq(run->err, "");
    return trace_load(REPLAYED);
}

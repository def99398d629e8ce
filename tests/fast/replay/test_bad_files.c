/* A trace.dat that is cut, damaged or of a kind that probesd cannot convert. */
#include "fast/replay/samples.h"

#include <sys/stat.h>

#define BYTES(text) text, sizeof(text) - 1

enum {
    PAGE_SIZE = 4096,
    DAMAGE_ROUNDS = 25,
};

static void assert_refused(const char *path, const char *instance, int status, const char *message)
{
    write_file(CONVERTED, "old");
    g_autoptr(Run) run = convert(path, instance);
    g_autofree char *kept = read_file(CONVERTED);

    assert_status(run, status);
    assert_contains(run->err, message);
    ck_assert_str_eq(kept, "old");
}

static size_t count_whole(const char *path, const char *instance)
{
    g_autoptr(Run) run = convert(path, instance);

    assert_status(run, 0);
    g_autoptr(Trace) trace = trace_load(CONVERTED);
    ck_assert_uint_eq(trace->losses->len, 0);
    return trace->events->len;
}

/* Returns how many events are left of ALTERED. */
static size_t count_kept(const char *stage)
{
    g_autoptr(Run) run = convert(ALTERED, NULL);

    assert_status(run, 0);
    assert_contains(run->err, stage);
    g_autoptr(Trace) trace = trace_load(CONVERTED);
    ck_assert_uint_gt(trace->losses->len, 0);
    return trace->events->len;
}

/* Each overwrites what is `distance` after a landmark. */
static const struct {
    const char *file;
    const char *landmark;
    size_t distance;
    const char *bytes;
    size_t size;
    const char *message;
} overwrites[] = {
    {"v6.dat", "tracing", 0, BYTES("T"), "neither a trace.dat of trace-cmd nor a snapshot"},
    {"v6.dat", "tracing", 7, BYTES("8"), "of version 8"},
    {"v6.dat", "tracing", 9, BYTES("\1"), "its page header is cut short"},
    {"v6.dat", "tracing", 11, BYTES("\0\0\0\0"), "impossible page size"},
    {"v6.dat", "header_page", 12, BYTES("\xff\xff\xff\xff\xff\xff\xff\xff"), "header is cut short"},
    {"v6.dat", "commit;", 0, BYTES("x"), "does not describe a page"},
    {"v6.dat", "flyrecord", 0, BYTES("latency  "), "latency format"},
    {"v6.dat", "flyrecord", 0, BYTES("x"), "table of CPUs is not where it should be"},
    {"v6.dat", "flyrecord", 10 + 8, BYTES("\0\0\0\1"), "overlap"},
    {"v6.dat", "flyrecord", 10 + 7, BYTES("\xff"), "impossible offset"},
    {"date.dat", "zstd", 0, BYTES("lzma"), "compressed with \"lzma\""},
    {"date.dat", "\x28\xb5\x2f\xfd", 0, BYTES("x"), "page header does not decompress"},
};

START_TEST(a_bad_file_is_refused_with_the_cause)
{
    unpack_samples();
    g_autoptr(GByteArray) file = load_bytes(overwrites[_i].file);
    const size_t at = find_bytes(file, overwrites[_i].landmark, strlen(overwrites[_i].landmark));

    memcpy(file->data + at + overwrites[_i].distance, overwrites[_i].bytes, overwrites[_i].size);
    write_bytes(ALTERED, file->data, file->len);
    assert_refused(ALTERED, NULL, 1, overwrites[_i].message);
}
END_TEST

static const struct {
    uint16_t id;
    const char *data;
    uint32_t size;
    int status;
    const char *message;
} options[] = {
    {12, BYTES("a guest's offsets..."), 1, "TIME_SHIFT"},
    {14, BYTES("\1\0\0\0\x40\0\0\0\0\0\0\0\0\0\0\0"), 1, "impossible tsc2nsec shift"},
    {3, BYTES("\0\0\0\0\0\0\0\0no end"), 1, "is cut short"},
    /* An instance with one page, for CPU 1024. */
    {3,
     BYTES("\0\0\0\0\0\0\0\0far\0local\0\0\x10\0\0\1\0\0\0"
           "\0\4\0\0\0\0\0\0\0\0\0\0\0\x10\0\0\0\0\0\0"),
     1, "only 1024 CPUs"},
    {22, BYTES("\0\0\0\0\0\0\0\0slow\0local\0"), 0, "\"slow\" is in the latency format"},
    {24, BYTES("calls:ffffffff81000000\t[kernel]\0"), 0, "\"calls\" is from an earlier boot"},
    {999, BYTES("from the future"), 0, ""},
};

START_TEST(an_option_that_cannot_be_honoured_is_named)
{
    unpack_samples();
    add_option("instances.dat", options[_i].id, options[_i].data, options[_i].size);
    g_autoptr(Run) run = convert(ALTERED, NULL);

    assert_status(run, options[_i].status);
    assert_contains(run->err, options[_i].message);
}
END_TEST

START_TEST(a_clock_of_other_units_is_named)
{
    unpack_samples();
    g_autoptr(GByteArray) file = load_bytes("names.dat");
    const size_t at = find_bytes(file, BYTES("uptime perf [mono]"));

    memcpy(file->data + at, "[uptime] perf mono", sizeof "[uptime] perf mono" - 1);
    write_bytes(ALTERED, file->data, file->len);
    g_autoptr(Run) run = convert(ALTERED, NULL);
    assert_status(run, 0);
    assert_contains(run->err, "uptime, does not count nanoseconds");
}
END_TEST

START_TEST(options_in_a_circle_end)
{
    unpack_samples();
    add_option("names.dat", 999, BYTES(""));
    g_autoptr(GByteArray) original = load_bytes("names.dat");
    g_autoptr(GByteArray) file = load_bytes(ALTERED);
    const uint64_t itself = original->len;

    memcpy(file->data + file->len - sizeof itself, &itself, sizeof itself);
    write_bytes(ALTERED, file->data, file->len);
    assert_refused(ALTERED, NULL, 1, "runs in a circle");
}
END_TEST

START_TEST(a_section_cannot_ask_for_gigabytes)
{
    unpack_samples();
    g_autoptr(GByteArray) file = load_bytes("date.dat");

    file->data[find_bytes(file, BYTES("\x28\xb5\x2f\xfd")) - 1] = 0xff;
    write_bytes(ALTERED, file->data, file->len);
    assert_refused(ALTERED, NULL, 1, "larger than the limit of 128 MiB");
}
END_TEST

START_TEST(what_is_not_there_is_refused)
{
    unpack_samples();
    write_file("empty.dat", "");
    ck_assert_int_eq(mkfifo("pipe", 0600), 0);

    assert_refused("empty.dat", NULL, 1, "it is empty");
    assert_refused("pipe", NULL, 1, "it is a pipe");
    assert_refused("instances.dat", "call", 2, "no instance \"call\", only \"\", ");
    assert_refused("instances-v6.dat", "", 1, "it holds no events");
}
END_TEST

START_TEST(a_cut_version_6_keeps_its_whole_records)
{
    unpack_samples();
    g_autoptr(GByteArray) file = load_bytes("v6.dat");
    const size_t whole = count_whole("v6.dat", NULL);

    write_bytes(ALTERED, file->data, file->len - 3 * PAGE_SIZE);
    const size_t at_a_page = count_kept("damaged page");
    write_bytes(ALTERED, file->data, file->len - 3 * PAGE_SIZE + PAGE_SIZE / 2);
    const size_t within_a_page = count_kept("the file is cut short");

    ck_assert_uint_gt(at_a_page, whole / 2);
    ck_assert_uint_gt(within_a_page, at_a_page);
    ck_assert_uint_lt(within_a_page, whole);
}
END_TEST

START_TEST(a_cut_version_7_keeps_its_whole_instances)
{
    unpack_samples();
    g_autoptr(GByteArray) file = load_bytes("instances.dat");

    write_bytes(ALTERED, file->data, file->len - PAGE_SIZE);
    ck_assert_uint_eq(count_kept("unreadable instance"),
                      count_whole("instances.dat", "") + count_whole("instances.dat", "again"));
    write_bytes(ALTERED, file->data, file->len / 3);
    assert_refused(ALTERED, NULL, 1, "list of options, which says where the events are");
}
END_TEST

/* The first run of pages begins at a page's edge with its count of chunks, which is 1. */
START_TEST(a_damaged_chunk_costs_that_chunk_only)
{
    unpack_samples();
    g_autoptr(GByteArray) file = load_bytes("instances-zlib.dat");
    size_t at = PAGE_SIZE;

    while (memcmp(file->data + at, "\1\0\0\0", 4) != 0)
        at += PAGE_SIZE;
    /* The count, the stored size, the size, or the data. */
    file->data[at + (size_t[]){0, 7, 11, 100}[_i]] ^= _i ? 0x7f : 1;
    write_bytes(ALTERED, file->data, file->len);
    G_GNUC_UNUSED g_autoptr(Run) run = convert("instances-zlib.dat", "");
    g_autoptr(Trace) top_level = trace_load(CONVERTED);
    size_t in_the_chunk = 0;

    FOR_EACH_EVENT (event, top_level, NULL)
        in_the_chunk += event->cpu == 0;
    ck_assert_uint_eq(count_kept("damaged page"),
                      count_whole("instances-zlib.dat", NULL) - in_the_chunk);
}
END_TEST

/* Each changes a byte at a distance from the start of the compressed symbols. Their size begins
 * at -8, and is made smaller there. */
static const struct {
    const char *file;
    int distance;
    const char *message;
} bad_symbols[] = {
    {"graph.dat", 0, "symbol table does not decompress"},
    {"graph.dat", -8, "symbol table does not decompress"},
    {"instances-zlib.dat", 50, "symbol table does not decompress"},
    {"instances-zlib.dat", -8, "symbol table does not decompress"},
    {"instances-zlib.dat", -5, "symbol table is cut short"},
};

START_TEST(damaged_symbols_cost_only_the_names)
{
    unpack_samples();
    g_autoptr(GByteArray) file = load_bytes(bad_symbols[_i].file);
    /* The section's id and flags, and then its description and three sizes. */
    uint8_t *byte =
        file->data + find_bytes(file, BYTES("\x13\0\1\0")) + 24 + bad_symbols[_i].distance;

    *byte = bad_symbols[_i].distance == -8 ? 0 : *byte ^ 0x7f;
    write_bytes(ALTERED, file->data, file->len);
    g_autoptr(Run) run = RUN_PROBESD("--replay", ALTERED, "-o", CONVERTED);
    assert_status(run, 0);
    assert_contains(run->err, bad_symbols[_i].message);
    g_autoptr(Trace) trace = trace_load(CONVERTED);
    ck_assert_uint_eq(trace->events->len, count_whole(bad_symbols[_i].file, NULL));
}
END_TEST

static const char *const overwriting_commands[] = {
    "\"$0\" --replay v6.dat -o v6.dat",
    "ln -s v6.dat link && \"$0\" --replay link -o ./v6.dat",
    "ln -s v6.dat link && \"$0\" --replay v6.dat -o link",
    "\"$0\" --replay v6.dat -o - >>v6.dat",
    "\"$0\" --replay v6.dat -o /dev/stdout >>v6.dat",
};

START_TEST(the_input_is_never_overwritten)
{
    unpack_samples();
    g_autofree char *probesd = g_build_filename(g_getenv("PROBESD_BINDIR"), "probesd", NULL);
    g_autoptr(GByteArray) before = load_bytes("v6.dat");
    g_autoptr(Run) run = RUN_PROGRAM("sh", "-c", overwriting_commands[_i], probesd);
    g_autoptr(GByteArray) after = load_bytes("v6.dat");

    assert_status(run, 2);
    assert_contains(run->err, "which is being replayed");
    ck_assert_uint_eq(after->len, before->len);
    ck_assert_mem_eq(after->data, before->data, before->len);
}
END_TEST

static const char *const victims[] = {"instances-v6.dat", "instances.dat", "instances-zlib.dat",
                                      "date.dat"};

START_TEST(random_damage_gives_an_error_or_a_trace_that_opens)
{
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);

    unpack_samples();
    for (int round = 0; round < DAMAGE_ROUNDS; round++) {
        g_autoptr(GByteArray) file = load_bytes(victims[_i]);
        const gint32 size = (gint32)file->len;

        for (int i = 0; i < 1 + round; i++)
            file->data[g_rand_int_range(random, 0, size)] = (uint8_t)g_rand_int(random);
        write_bytes(ALTERED, file->data,
                    (size_t)(round % 4 ? size : g_rand_int_range(random, 0, size)));
        g_autoptr(Run) run = convert(ALTERED, NULL);
        if (run->status == 0) {
            trace_free(trace_load(CONVERTED));
        } else {
            assert_status(run, 1);
            assert_contains(run->err, "probesd: linux.ftrace: ");
        }
    }
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "bad files");

    ADD_TABLE_TEST(tests, a_bad_file_is_refused_with_the_cause, overwrites);
    ADD_TABLE_TEST(tests, an_option_that_cannot_be_honoured_is_named, options);
    tcase_add_test(tests, a_clock_of_other_units_is_named);
    tcase_add_test(tests, options_in_a_circle_end);
    tcase_add_test(tests, a_section_cannot_ask_for_gigabytes);
    tcase_add_test(tests, what_is_not_there_is_refused);
    tcase_add_test(tests, a_cut_version_6_keeps_its_whole_records);
    tcase_add_test(tests, a_cut_version_7_keeps_its_whole_instances);
    tcase_add_loop_test(tests, a_damaged_chunk_costs_that_chunk_only, 0, 4);
    ADD_TABLE_TEST(tests, damaged_symbols_cost_only_the_names, bad_symbols);
    ADD_TABLE_TEST(tests, the_input_is_never_overwritten, overwriting_commands);
    ADD_TABLE_TEST(tests, random_damage_gives_an_error_or_a_trace_that_opens, victims);
}

/* Tracks of threads and interned stacks, as a reader finds them. */
#include "fast/services/suite.h"
#include "reader/reader.h"
#include "support/fake_host.h"

#include <probesd/pointer_hash.h>
#include <probesd/tracks.h>

enum {
    KINDS = 50,
    /* More than the host remembers. */
    MANY_KINDS = 70000,
};

static const struct {
    uint32_t events;
    uint32_t kinds;
    uint32_t refusal_period;
    size_t spare_room;
} writings[] = {
    {1000, KINDS, 0, 4096},
    {1000, KINDS, 0, 0},
    {1000, KINDS, 23, 4096},
    {MANY_KINDS + 1000, MANY_KINDS, 0, 4096},
};

static void write_event(FakeHost *host, uint32_t time, uint32_t kind)
{
    g_autofree char *name = g_strdup_printf("f%u", kind);
    const struct probesd_frame frames[] = {
        {.function = name, .module = "kernel", .kind = PROBESD_FRAME_KERNEL},
        {.function = "main",
         .module = "/bin/x",
         .source_file = "x.c",
         .line = kind % 3 + 1,
         .address = kind % 3,
         .build_id = (const uint8_t *)"\x12\x34",
         .build_id_size = 2},
    };
    const struct probesd_track_key track = {7, (int32_t)(kind % 4), kind % 5 ? "named" : NULL,
                                            kind % 2};

    probesd_tracks(&host->source)
        ->event(host->source.writer, &track, time, PROBESD_INSTANT, "event", NULL, 0,
                &(struct probesd_stack){frames, G_N_ELEMENTS(frames), kind % 2});
}

static void check_event(const struct track_point *point, uint32_t kind)
{
    g_autofree char *name = g_strdup_printf("f%u", kind);
    const struct trace_stack *stack = point->stack;

    g_assert_true(point->track->process == 7 && point->track->thread == (int32_t)(kind % 4));
    g_assert_true(stack && stack->depth == 2 + kind % 2);
    const struct trace_frame *leaf = stack->frames[stack->depth - 1];
    const struct trace_frame *caller = stack->frames[stack->depth - 2];
    g_assert_cmpstr(stack->frames[0]->function, ==, kind % 2 ? PROBESD_TRUNCATED : "main");
    g_assert_cmpstr(leaf->function, ==, name);
    g_assert_cmpstr(caller->file, ==, "/bin/x");
    g_assert_cmpstr(caller->build_id, ==, "1234");
    g_assert_true(leaf->is_kernel && caller->line == kind % 3 + 1);
}

START_TEST(each_event_keeps_its_track_and_its_stack)
{
    g_autoptr(FakeHost) host = fake_host_new(NULL);
    uint32_t count = 0;

    host->refusal_period = writings[_i].refusal_period;
    host->spare_room = writings[_i].spare_room;
    for (uint32_t time = 1; time <= writings[_i].events; time++)
        write_event(host, time, time % writings[_i].kinds);
    write_bytes("trace", host->trace->data, host->trace->len);
    g_autoptr(Reader) reader = reader_open("trace", NULL);
    for (const struct trace_record *record; (record = reader_next(reader, NULL)); count++)
        check_event(&record->point, (uint32_t)record->time % writings[_i].kinds);
    ck_assert_uint_ge(count, host->refusal_period ? writings[_i].events / 2 : writings[_i].events);
    ck_assert_uint_eq(host->spoilt_packets, 0);
    /* A stack that comes again costs only its id. */
    if (_i == 0)
        ck_assert_uint_lt(host->trace->len, 48 * (size_t)count);
}
END_TEST

START_TEST(a_service_is_found_by_name_and_revision)
{
    g_autoptr(FakeHost) host = fake_host_new(NULL);
    struct probesd_host old = *host->source.host;

    ck_assert_ptr_nonnull(probesd_get_service(&host->source, "stacks", 1));
    ck_assert_ptr_null(probesd_get_service(&host->source, "stacks", 2));
    ck_assert_ptr_null(probesd_get_service(&host->source, "stack", 1));
    old.size = offsetof(struct probesd_host, get_service);
    host->source.host = &old;
    ck_assert_ptr_null(probesd_stacks(&host->source));
}
END_TEST

static void build_plugin(const char *source, const char *options)
{
    shell("cc -shared -fPIC -g -I\"$PROBESD_BINDIR/" INCLUDE_FROM_BINDIR "\" %s %s", source,
          options);
}

START_TEST(the_sources_of_a_session_share_one_key)
{
    uint64_t hashed[2][2] = {0};

    write_file(
        "hash.c",
        "#include <probesd/plugin.h>\n#include <probesd/pointer_hash.h>\n"
        "static int start(struct probesd_source *s, void *state) {\n"
        "  struct probesd_pointer_hash hash;\n"
        "  probesd_pointer_hashing(s)->get(s, 8, 0, &hash);\n"
        "  return probesd_emit_counter(s, NAME, probesd_hash_pointer(&hash, -1ULL << 40)); }\n"
        "const struct probesd_plugin probesd_plugin_entry = {sizeof probesd_plugin_entry, 1,"
        " NAME, .start = start};\n");
    build_plugin("hash.c", "-DNAME='\"a\"' -o a.so");
    build_plugin("hash.c", "-DNAME='\"b\"' -o b.so");
    write_file(
        "s.json",
        "{\"data_sources\": [{\"config\": {\"name\": \"a\"}}, {\"config\": {\"name\": \"b\"}}]}");
    for (size_t session = 0; session < 2; session++) {
        g_autoptr(Run) run =
            RUN_PROBESD("--plugin-dir", ".", "-c", "s.json", "-t", "1ms", "-o", "trace");
        assert_status(run, 0);
        g_autoptr(Reader) reader = reader_open("trace", NULL);

        for (const struct trace_record *record; (record = reader_next(reader, NULL));)
            if (record->kind == RECORD_POINT && record->point.type == POINT_COUNTER)
                hashed[session][record->point.track->name[0] == 'b'] = record->point.value.number;
        ck_assert_uint_eq(hashed[session][0] >> 48, 1);
        ck_assert_uint_eq(hashed[session][0], hashed[session][1]);
    }
    ck_assert_uint_ne(hashed[0][0], hashed[1][0]);
}
END_TEST

static size_t count_naps(const char *path, pid_t pid)
{
    g_autoptr(Reader) reader = reader_open(path, NULL);
    size_t count = 0;

    ck_assert_ptr_nonnull(reader);
    for (const struct trace_record *record; (record = reader_next(reader, NULL));) {
        const struct track_point *point = &record->point;

        if (record->kind != RECORD_POINT || point->type != POINT_BEGIN || !point->track->thread)
            continue;
        ck_assert(point->track->thread == pid && point->stack);
        ck_assert_str_eq(point->stack->frames[0]->function, "_start");
        ck_assert(strstr(point->stack->frames[point->stack->depth - 1]->source, "spans.c") ||
                  IS_SANITIZED);
        count++;
    }
    return count;
}

static Run *record_example(const char *keys)
{
    g_autofree char *session = g_strdup_printf("{%s \"data_sources\": [{\"config\": {\"name\": "
                                               "\"example.spans\", \"sample_period_ms\": 2}}]}",
                                               keys);

    build_plugin("\"$PROBESD_BINDIR/" EXAMPLES_FROM_BINDIR "/spans.c\"", "-o spans.so");
    write_file("s.json", session);
    return START_PROBESD("--plugin-dir", ".", "-c", "s.json", "-t", "1s", "-o", "trace");
}

START_TEST(the_example_has_its_stacks_in_each_chunk_of_a_ring)
{
    g_autoptr(Run) run =
        record_example("\"buffers\": [{\"size_kb\": 1024}], \"flush_period_ms\": 10,");
    const pid_t pid = run->pid;

    assert_status(run_wait(run), 0);
    ck_assert_uint_ge(count_naps("trace", pid), 1);
}
END_TEST

START_TEST(perfetto_finds_the_examples_thread_and_stacks)
{
    g_autoptr(Run) run = record_example("");
    const pid_t pid = run->pid;
    g_autofree char *shell_path =
        g_build_filename(g_getenv("PERFETTO_DIR"), "trace_processor_shell", NULL);

    assert_status(run_wait(run), 0);
    g_autofree char *expected = g_strdup_printf("\n%zu,0\n", count_naps("trace", pid));
    g_autofree char *query =
        g_strdup_printf("select (select count(*) from __intrinsic_track_event_callstacks c join "
                        "slice s on s.id = c.slice_id "
                        "join thread_track t on t.id = s.track_id join thread using (utid) "
                        "where tid = %d and callsite_id is not null) as naps, "
                        "(select count(*) from stats where severity = 'error' and value) as errors",
                        pid);
    g_autoptr(Run) answer = RUN_PROGRAM(shell_path, "-Q", query, "trace");
    assert_status(answer, 0);
    assert_contains(answer->out, expected);
}
END_TEST

void add_track_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "tracks");

    ADD_TABLE_TEST(tests, each_event_keeps_its_track_and_its_stack, writings);
    tcase_add_test(tests, a_service_is_found_by_name_and_revision);
    tcase_add_test(tests, the_sources_of_a_session_share_one_key);
    tcase_add_test(tests, the_example_has_its_stacks_in_each_chunk_of_a_ring);
    if (g_getenv("PERFETTO_DIR"))
        tcase_add_test(tests, perfetto_finds_the_examples_thread_and_stacks);
    else
        say_skipped("the comparison with trace_processor needs PERFETTO_DIR");
}

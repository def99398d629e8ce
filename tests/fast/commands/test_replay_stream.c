/* Whole snapshots: their sizes, their damage, and choosing from them. */
#include "support/differential.h"
#include "support/fake_snapshot.h"

#include <unistd.h>

static void record_number(FakeSnapshot *snapshot, const char *event, uint64_t number)
{
    fake_record(snapshot, event, FIELDS(UNSIGNED("u64 number", 8, number)));
}

static void turn_page(FakeSnapshot *snapshot)
{
    fake_ring_turn_page(fake_ring_of(snapshot), snapshot->time);
}

/* Compares each event's number or text, with a space between them. */
static void assert_events(const Trace *trace, const char *field, const char *wanted)
{
    g_autoptr(GString) values = g_string_new(NULL);

    FOR_EACH_EVENT (event, trace, NULL) {
        if (trace_event_field(event, field)->text)
            g_string_append_printf(values, "%s ", event_text(event, field));
        else
            g_string_append_printf(values, "%" G_GUINT64_FORMAT " ", event_uint(event, field));
    }
    ck_assert_str_eq(g_strchomp(values->str), wanted);
}

static const struct {
    uint32_t page_size;
    uint32_t long_size;
} kernels[] = {{4096, 8}, {4096, 4}, {16384, 8}, {65536, 8}};

START_TEST(records_near_a_page_in_size)
{
    g_autoptr(FakeSnapshot) snapshot =
        fake_snapshot_new(kernels[_i].page_size, kernels[_i].long_size);
    const size_t largest = fake_ring_largest_record(fake_ring_of(snapshot)) - 17;
    size_t count = 0;

    for (size_t size = largest - 40; size <= largest; size++, count += 3) {
        g_autofree char *text = g_strnfill(size, '~');

        fake_marker(snapshot, text);
        fake_record(snapshot, "test/bytes", FIELDS(BYTES("__data_loc u8[] value", 4, text, size)));
        fake_record(snapshot, "test/numbers",
                    FIELDS(BYTES("__data_loc u16[] value", 4, text, size)));
        snapshot->time += UINT64_C(1) << size % 40;
    }
    fake_snapshot_save(snapshot);
    ck_assert_uint_eq(assert_replay_matches_libtraceevent(SNAPSHOT), count);
}
END_TEST

static uint64_t random_number(GRand *random)
{
    const uint64_t high = g_rand_int(random);

    return (high << 32 | g_rand_int(random)) >> g_rand_int_range(random, 0, 64);
}

/* Events of numbers alone have a loop of their own. Some need a second byte for their length. */
START_TEST(runs_of_events_that_are_all_numbers)
{
    enum {
        EVENTS = 12000,
        MAX_FIELDS = 16
    };
    g_autoptr(FakeSnapshot) snapshot =
        fake_snapshot_new(kernels[_i].page_size, kernels[_i].long_size);
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);
    char declarations[MAX_FIELDS][sizeof "u64 a"];
    gint32 count = 1;

    for (int i = 0; i < EVENTS; i++) {
        struct fake_field fields[MAX_FIELDS + 1] = {{0}};
        const bool are_long = g_rand_boolean(random);

        if (g_rand_int_range(random, 0, 8) == 0) {
            count = g_rand_int_range(random, 1, MAX_FIELDS + 1);
            snapshot->pid = (int32_t)(random_number(random) % (1 << 22));
            snapshot->time += random_number(random) >> 20;
        }
        for (gint32 j = 0; j < count; j++) {
            snprintf(declarations[j], sizeof declarations[j], "u64 %c", 'a' + j);
            fields[j] =
                (struct fake_field){.declaration = declarations[j],
                                    .size = count % 3 ? 8 : 1U << j % 4,
                                    .is_signed = count % 2 && j % 2,
                                    .number = random_number(random) | (uint64_t)are_long << 63};
        }
        g_autofree char *event = g_strdup_printf("test/numbers%d", count);
        fake_record(snapshot, event, fields);
    }
    fake_snapshot_save(snapshot);
    ck_assert_uint_eq(assert_replay_matches_libtraceevent(SNAPSHOT), EVENTS);
}
END_TEST

START_TEST(more_than_the_pool_holds_arrives_whole_and_in_order)
{
    enum {
        EVENTS = 60000
    };
    static const int cpus[] = {4, 5, 300};
    g_autoptr(FakeSnapshot) snapshot = fake_snapshot_new(4096, 8);
    g_autofree char *filler = g_strnfill(200, 'x');
    uint64_t next = 0;

    write_file(SNAPSHOT "/per_cpu/cpu0/stats", "entries: 0\n");
    for (uint64_t i = 0; i < EVENTS; i++) {
        snapshot->cpu = cpus[i % G_N_ELEMENTS(cpus)];
        fake_record(snapshot, "test/count",
                    FIELDS(UNSIGNED("u64 number", 8, i), STRING("char filler[]", 0, filler)));
    }
    g_autoptr(Trace) trace = fake_replay(snapshot, "");
    FOR_EACH_EVENT (event, trace, NULL)
        if (event_uint(event, "number") == next &&
            (int)event->cpu == cpus[next % G_N_ELEMENTS(cpus)])
            next++;
    ck_assert_uint_eq(next, EVENTS);
    ck_assert_uint_eq(trace->events->len, EVENTS);
    ck_assert_uint_eq(trace->losses->len, 0);
}
END_TEST

START_TEST(what_a_discard_buffer_refuses_is_counted_exactly)
{
    enum {
        MANY_EVENTS = 100000
    };
    const char *session = "buffers { size_kb: 600 fill_policy: DISCARD }";
    g_autoptr(FakeSnapshot) snapshot = fake_snapshot_new(4096, 8);

    for (uint64_t i = 0; i < MANY_EVENTS; i++) {
        snapshot->cpu = (int)(i % 2);
        record_number(snapshot, "test/count", i);
    }
    fake_snapshot_save(snapshot);
    g_autoptr(Run) run =
        run_wait(run_start(&(struct run_setup){.input = session},
                           ARGUMENTS("-c", "-", "--replay", SNAPSHOT, "-o", REPLAYED)));
    g_autoptr(Trace) trace = trace_load(REPLAYED);
    g_autofree char *told =
        g_strdup_printf("lost %u events: full DISCARD buffer", MANY_EVENTS - trace->events->len);

    assert_contains(run->err, told);
    ck_assert_uint_gt(trace->events->len, 0);
    ck_assert_uint_eq(trace->events->len + trace_lost(trace, NULL), MANY_EVENTS);
}
END_TEST

START_TEST(a_ring_drops_the_oldest_events_whichever_cpu_is_read_first)
{
    enum {
        OLD_EVENTS = 200000
    };
    g_autoptr(FakeSnapshot) snapshot = fake_snapshot_new(4096, 8);

    snapshot->cpu = 1;
    for (uint64_t i = 0; i < OLD_EVENTS; i++)
        record_number(snapshot, "test/old", i);
    snapshot->cpu = 0;
    record_number(snapshot, "test/new", 0);
    fake_snapshot_save(snapshot);
    g_autoptr(Run) run = RUN_PROBESD("--replay", SNAPSHOT, "--ring", "1M", "-o", REPLAYED);
    assert_status(run, 0);
    g_autoptr(Trace) trace = trace_load(REPLAYED);
    ck_assert_uint_lt(trace_count(trace, "old"), OLD_EVENTS);
    ck_assert_uint_eq(trace_count(trace, "new"), 1);
}
END_TEST

START_TEST(five_hundred_and_twelve_cpus)
{
    g_autoptr(FakeSnapshot) snapshot = fake_snapshot_new(4096, 8);

    for (snapshot->cpu = 0; snapshot->cpu < 512; snapshot->cpu++)
        record_number(snapshot, "test/count", (uint64_t)snapshot->cpu);
    g_autoptr(Trace) trace = fake_replay(snapshot, "");
    ck_assert_uint_eq(trace->events->len, 512);
    FOR_EACH_EVENT (event, trace, NULL)
        ck_assert_uint_eq(event_uint(event, "number"), event->cpu);
}
END_TEST

/* Returns the trace of a replay that succeeds with this warning. */
static Trace *replay_with_warning(const FakeSnapshot *snapshot, const char *warning)
{
    g_autoptr(Run) run = fake_replay_run(snapshot, "");

    assert_status(run, 0);
    assert_contains(run->err, warning);
    return trace_load(REPLAYED);
}

START_TEST(a_bad_format_file_costs_that_event_only)
{
    g_autoptr(FakeSnapshot) snapshot = fake_snapshot_new(4096, 8);

    for (uint64_t i = 0; i < 5; i++)
        record_number(snapshot, i % 2 ? "test/bad" : "test/good", i);
    write_file(SNAPSHOT "/events/test/bad/format", "name: bad\nID: 301\nfield:???\n");
    g_autoptr(Trace) trace =
        replay_with_warning(snapshot, "the format file of test/bad is unusable");
    assert_events(trace, "number", "0 2 4");
    ck_assert_uint_eq(trace_lost(trace, "undecodable record"), 2);

    g_autoptr(Trace) chosen = fake_replay(snapshot, "'ftrace_events': ['test/good']");
    assert_events(chosen, "number", "0 2 4");
}
END_TEST

START_TEST(a_record_that_contradicts_its_format_is_counted)
{
    g_autoptr(FakeSnapshot) snapshot = fake_snapshot_new(4096, 8);

    fake_record(snapshot, "test/text", FIELDS(STRING("__data_loc char[] text", 4, "one")));
    fake_record(snapshot, "test/text", FIELDS(UNSIGNED("__data_loc char[] text", 4, 0xfff0000c)));
    fake_record(snapshot, "test/text", (const struct fake_field[]){{0}});
    fake_record(snapshot, "test/text", FIELDS(STRING("__data_loc char[] text", 4, "two")));
    g_autoptr(Trace) trace = replay_with_warning(snapshot, "lost 2 events on CPU 0");
    assert_events(trace, "text", "one two");
    ck_assert_uint_eq(trace_lost(trace, "undecodable record"), 2);
}
END_TEST

START_TEST(a_damaged_page_costs_that_page_only)
{
    g_autoptr(FakeSnapshot) snapshot =
        fake_snapshot_new(kernels[_i].page_size, kernels[_i].long_size);

    record_number(snapshot, "test/count", 1);
    turn_page(snapshot);
    record_number(snapshot, "test/count", 2);
    fake_ring_set_commit(fake_ring_of(snapshot), snapshot->page_size);
    fake_ring_turn_page(fake_ring_of(snapshot), 0);
    turn_page(snapshot);
    record_number(snapshot, "test/count", 3);
    g_autoptr(Trace) trace = replay_with_warning(snapshot, "on CPU 0: damaged page");
    assert_events(trace, "number", "1 3");
    ck_assert_uint_eq(trace->bundles_after_loss, 1);
    ck_assert_uint_eq(trace->losses->len, 1);
}
END_TEST

START_TEST(a_cut_file_keeps_its_whole_records)
{
    g_autoptr(FakeSnapshot) snapshot =
        fake_snapshot_new(kernels[_i].page_size, kernels[_i].long_size);
    FakeRing *ring = fake_ring_of(snapshot);

    for (uint64_t i = 0; i < 3; i++)
        record_number(snapshot, "test/count", i);
    g_byte_array_set_size(ring->pages, 8 + snapshot->long_size + ring->used - 1);
    g_autoptr(Trace) trace = replay_with_warning(snapshot, "damaged page");
    assert_events(trace, "number", "0 1");
}
END_TEST

START_TEST(random_damage_leaves_a_trace_that_opens)
{
    g_autoptr(FakeSnapshot) snapshot = fake_snapshot_new(4096, 8);
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);
    const GByteArray *pages = fake_ring_of(snapshot)->pages;

    for (int i = 0; i < 3000; i++) {
        fake_marker(snapshot, "C|1|counter|5");
        fake_record(snapshot, "test/mixed",
                    FIELDS(STRING("__rel_loc char[] text", 4, "text"),
                           BYTES("__data_loc u64[] list", 4, "12345678", 8),
                           BYTES("__data_loc cpumask_t mask", 4, "\x55", 1)));
    }
    for (int i = 0; i < 1000; i++)
        pages->data[g_rand_int_range(random, 4096, (gint32)pages->len)] =
            (uint8_t)g_rand_int(random);
    g_autoptr(Trace) trace = replay_with_warning(snapshot, "lost");
    ck_assert_uint_gt(trace->events->len, 0);
    ck_assert_uint_gt(trace->losses->len, 0);
}
END_TEST

static const struct {
    uint64_t in_page;
    const char *stats;
    const char *warning;
    uint64_t total;
} losses[] = {
    {40, NULL, "lost 40 events on CPU 2: kernel buffer", 40},
    {0, "overrun: 55\n", "lost 55 events", 55},
    {40, "overrun: 40\ndropped events: 2\n", "lost 42 events", 42},
    {0, NULL, "kernel buffer", 0},
};

START_TEST(what_the_kernel_lost_is_marked_and_counted)
{
    g_autoptr(FakeSnapshot) snapshot = fake_snapshot_new(4096, 8);

    snapshot->cpu = 2;
    record_number(snapshot, "test/count", 1);
    turn_page(snapshot);
    record_number(snapshot, "test/count", 2);
    fake_ring_flag_loss(fake_ring_of(snapshot), losses[_i].in_page);
    if (losses[_i].stats)
        write_file(SNAPSHOT "/per_cpu/cpu2/stats", losses[_i].stats);
    g_autoptr(Trace) trace = replay_with_warning(snapshot, losses[_i].warning);
    g_autoptr(Run) strict = RUN_PROBESD("--replay", SNAPSHOT, "--fail-on-loss", "-o", REPLAYED);

    assert_events(trace, "number", "1 2");
    ck_assert_uint_eq(trace_lost(trace, "kernel buffer"), losses[_i].total);
    ck_assert_uint_ge(trace->bundles_after_loss, 1);
    assert_status(strict, 3);
}
END_TEST

static const char *const selections[][2] = {
    {"'ftrace_events': ['one/a']", "1"},    {"'ftrace_events': ['one:b', 'two/a']", "2 3"},
    {"'ftrace_events': ['one']", "1 2"},    {"'ftrace_events': ['a']", "1 3"},
    {"'ftrace_events': ['t*/*']", "3"},     {"'optional_events': ['one/b', 'absent/event']", "2"},
    {"'atrace_categories': ['idle']", "4"},
};

START_TEST(only_the_chosen_events_are_kept)
{
    g_autoptr(FakeSnapshot) snapshot = fake_snapshot_new(4096, 8);

    record_number(snapshot, "one/a", 1);
    record_number(snapshot, "one/b", 2);
    record_number(snapshot, "two/a", 3);
    record_number(snapshot, "power/cpu_idle", 4);
    g_autoptr(Trace) trace = fake_replay(snapshot, selections[_i][0]);
    assert_events(trace, "number", selections[_i][1]);
}
END_TEST

static const char *const print_filters[][2] = {
    {"", "B|1|keep B|1|drop E|1 I|0|noise"},
    {"{'prefix': 'noi'}", "B|1|keep B|1|drop E|1"},
    {"{'atrace_msg': {'type': 'B', 'prefix': 'dr'}}", "B|1|keep E|1 I|0|noise"},
    {"{'prefix': 'B|1|k', 'allow': true}, {'prefix': ''}", "B|1|keep"},
};

START_TEST(the_first_print_filter_that_matches_decides)
{
    g_autoptr(FakeSnapshot) snapshot = fake_snapshot_new(4096, 8);
    g_autofree char *options =
        g_strdup_printf("'print_filter': {'rules': [%s]}", print_filters[_i][0]);

    fake_marker(snapshot, "B|1|keep");
    fake_marker(snapshot, "B|1|drop");
    fake_marker(snapshot, "E|1");
    fake_marker(snapshot, "noise");
    g_autoptr(Trace) trace = fake_replay(snapshot, options);
    assert_events(trace, "buf", print_filters[_i][1]);
}
END_TEST

START_TEST(the_trace_describes_the_recorded_machine_only)
{
    g_autoptr(FakeSnapshot) snapshot = fake_snapshot_new(4096, 8);
    g_autoptr(GString) facts = g_string_new(NULL);

    write_file(SNAPSHOT "/uname", "Linux 5.4.0 #1 SMP today riscv64\n");
    write_file(SNAPSHOT "/saved_cmdlines", "100 two words\n");
    record_number(snapshot, "test/count", 1);
    g_autoptr(Trace) trace = fake_replay(snapshot, "");
    for (guint i = 0; i < trace->packets->len; i++) {
        const Pftrace__Packet *packet = trace->packets->pdata[i];

        if (packet->system_info)
            g_string_append_printf(facts, "%s %s;", packet->system_info->utsname->release,
                                   packet->system_info->utsname->machine);
        if (packet->task_rename)
            g_string_append(facts, packet->task_rename->name);
    }
    ck_assert_str_eq(facts->str, "5.4.0 riscv64;two words");
}
END_TEST

static const struct {
    const char *options;
    const char *removed;
    int status;
    const char *message;
} refusals[] = {
    {"'ftrace_events': ['test/cuont']", NULL, 2, "did you mean \"test/count\"?"},
    {"'ftrace_events': ['tset/*']", NULL, 2, "did you mean \"test/*\"?"},
    {"'atrace_categories': ['gfx']", NULL, 2, "stands for no kernel events"},
    {"'cpus': '0'", NULL, 2, "cpus needs a live kernel"},
    {"'optional_events': ['absent/event']", NULL, 2, "no event that was asked for"},
    {"", SNAPSHOT "/events/header_page", 1, "cannot read events/header_page"},
    {"", SNAPSHOT "/events/test/count/format", 1, "no format files"},
};

START_TEST(a_refused_replay_keeps_the_old_file)
{
    g_autoptr(FakeSnapshot) snapshot = fake_snapshot_new(4096, 8);

    record_number(snapshot, "test/count", 1);
    write_file(REPLAYED, "old");
    if (refusals[_i].removed)
        unlink(refusals[_i].removed);
    g_autoptr(Run) run = fake_replay_run(snapshot, refusals[_i].options);
    g_autofree char *text = read_file(REPLAYED);

    assert_status(run, refusals[_i].status);
    assert_contains(run->err, refusals[_i].message);
    ck_assert_str_eq(text, "old");
}
END_TEST

START_TEST(an_empty_trace_is_never_a_success)
{
    g_autoptr(FakeSnapshot) snapshot = fake_snapshot_new(4096, 8);
    g_autoptr(Run) missing = RUN_PROBESD("--replay", "missing", "-o", REPLAYED);
    g_autoptr(Run) pageless = fake_replay_run(snapshot, "");

    record_number(snapshot, "test/count", 1);
    fake_ring_set_commit(fake_ring_of(snapshot), 0);
    write_file(REPLAYED, "old");
    g_autoptr(Run) eventless = fake_replay_run(snapshot, "");

    assert_status(missing, 1);
    assert_contains(missing->err, "cannot replay missing: No such file");
    assert_status(pageless, 1);
    assert_contains(pageless->err, "no pages");
    assert_status(eventless, 1);
    assert_contains(eventless->err, "holds no event");
    g_autofree char *kept = read_file(REPLAYED);
    ck_assert_str_eq(kept, "old");
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "streams");

    ADD_TABLE_TEST(tests, records_near_a_page_in_size, kernels);
    ADD_TABLE_TEST(tests, runs_of_events_that_are_all_numbers, kernels);
    tcase_add_test(tests, more_than_the_pool_holds_arrives_whole_and_in_order);
    tcase_add_test(tests, what_a_discard_buffer_refuses_is_counted_exactly);
    tcase_add_test(tests, a_ring_drops_the_oldest_events_whichever_cpu_is_read_first);
    tcase_add_test(tests, five_hundred_and_twelve_cpus);
    tcase_add_test(tests, a_bad_format_file_costs_that_event_only);
    tcase_add_test(tests, a_record_that_contradicts_its_format_is_counted);
    ADD_TABLE_TEST(tests, a_damaged_page_costs_that_page_only, kernels);
    ADD_TABLE_TEST(tests, a_cut_file_keeps_its_whole_records, kernels);
    tcase_add_loop_test(tests, random_damage_leaves_a_trace_that_opens, 0, 4);
    ADD_TABLE_TEST(tests, what_the_kernel_lost_is_marked_and_counted, losses);
    ADD_TABLE_TEST(tests, only_the_chosen_events_are_kept, selections);
    ADD_TABLE_TEST(tests, the_first_print_filter_that_matches_decides, print_filters);
    tcase_add_test(tests, the_trace_describes_the_recorded_machine_only);
    ADD_TABLE_TEST(tests, a_refused_replay_keeps_the_old_file, refusals);
    tcase_add_test(tests, an_empty_trace_is_never_a_success);
}

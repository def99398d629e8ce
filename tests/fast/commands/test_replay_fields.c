/* Each kind of field, from an imaginary kernel through to the trace. */
#include "support/differential.h"
#include "support/fake_snapshot.h"

#include <sys/sysmacros.h>

#define KERNEL_POINTER UINT64_C(0xffff888012345678)
#define FIRST_FUNCTION UINT64_C(0xffffffff81000000)
#define MODULE_FUNCTION UINT64_C(0xffffffffc0000000)
#define CONSTANT_STRING UINT64_C(0xffffffff82000000)
#define PRINTK_FORMAT UINT64_C(0xffffffff82000100)

static FakeSnapshot *snapshot;
static Trace *trace;

static void begin(void)
{
    snapshot = fake_snapshot_new(4096, 8);
    write_file(SNAPSHOT "/kallsyms", "ffffffff81000000 T first\nffffffff81000100 t second\n"
                                     "ffffffffc0000000 t in_module\t[module]\n");
    write_file(SNAPSHOT "/printk_formats", "0xffffffff82000000 : \"constant\"\n"
                                           "0xffffffff82000100 : \"%s has %d\\n\"\n");
}

static void finish(void)
{
    g_clear_pointer(&snapshot, fake_snapshot_free);
    g_clear_pointer(&trace, trace_free);
}

/* Returns the first event. */
static const struct trace_event *replay(const char *options)
{
    trace = fake_replay(snapshot, options);
    return trace_nth(trace, NULL, 0);
}

/* The bits, cut to each width, are its least, its greatest and -1 when read with a sign. */
START_TEST(integers_of_every_width_and_sign)
{
    const uint32_t size = 1U << _i;
    const uint64_t top_bit = UINT64_C(1) << (8 * size - 1);
    const uint64_t all_bits = top_bit | (top_bit - 1);

    fake_record(snapshot, "test/integers",
                FIELDS(SIGNED("s least", size, top_bit), SIGNED("s greatest", size, top_bit - 1),
                       SIGNED("s minus_one", size, all_bits), UNSIGNED("u zero", size, 0),
                       UNSIGNED("u all", size, all_bits), UNSIGNED("bool yes", 1, true)));
    const struct trace_event *event = replay("");
    ck_assert(event_is(event, "test/integers"));
    ck_assert_int_eq(event->form, TRACE_FORM_DESCRIBED);
    ck_assert_int_eq(event->pid, snapshot->pid);
    ck_assert_uint_eq(event->time, snapshot->time - FAKE_TIME_STEP);
    ck_assert_int_eq(event_int(event, "least"), -(int64_t)(top_bit - 1) - 1);
    ck_assert_int_eq(event_int(event, "greatest"), (int64_t)(top_bit - 1));
    ck_assert_int_eq(event_int(event, "minus_one"), -1);
    ck_assert_int_eq(trace_event_field(event, "minus_one")->kind, TRACE_SIGNED);
    ck_assert_uint_eq(event_uint(event, "zero"), 0);
    ck_assert_uint_eq(event_uint(event, "all"), all_bits);
    ck_assert_int_eq(trace_event_field(event, "all")->kind, TRACE_UNSIGNED);
    ck_assert_uint_eq(event_uint(event, "yes"), 1);
}
END_TEST

static const struct {
    struct fake_field field;
    const char *text;
} texts[] = {
    {BYTES("char value[8]", 8, "ab\0stale", 8), "ab"},
    {BYTES("char value[8]", 8, "12345678", 8), "12345678"},
    {BYTES("char value[3]", 3, "abc", 3), "abc"},
    {BYTES("char value[8]", 8, "\xff\xfe", 2), "\xff\xfe"},
    {BYTES("__data_loc char[] value", 4, "near", 5), "near"},
    {BYTES("__data_loc char[] value", 4, "open", 4), "open"},
    {BYTES("__data_loc char[] value", 4, "", 0), ""},
    {BYTES("__rel_loc char[] value", 4, "relative", 9), "relative"},
    {UNSIGNED("const char * value", 8, CONSTANT_STRING), "constant"},
    {UNSIGNED("const char * value", 8, 0), "0x0"},
    {BYTES("u8 value[6]", 6, "\x00\x11\x22\xaa\xbb\xff", 6), "001122aabbff"},
    {BYTES("struct odd value", 3, "\1\2\3", 3), "010203"},
    {BYTES("u16 value[3]", 6, "\1\0\0\1\xff\xff", 6), "1 256 65535"},
    {{"int value[2]", 8, true, 0, "\xff\xff\xff\xff\2\0\0\0", 8}, "-1 2"},
    {BYTES("__data_loc u32[] value", 4, "\1\0\0\0\2\0\0\0", 8), "1 2"},
    {BYTES("__rel_loc u64[] value", 4, "\0\0\0\0\1\0\0\0", 8), "4294967296"},
    {BYTES("__data_loc u8[] value", 4, "\0\x80", 2), "0080"},
    {BYTES("__data_loc cpumask_t value", 4, "\x0f\x01\0\0\0\0\0\x80\x01", 9), "0-3,8,63-64"},
    {BYTES("__data_loc cpumask_t value", 4, "\0\0\0\0", 4), ""},
};

/* Between neighbours that would show a read on the wrong side of either end. */
START_TEST(a_field_that_becomes_text)
{
    fake_record(snapshot, "test/text",
                FIELDS(STRING("__data_loc char[] before", 4, "before"), texts[_i].field,
                       BYTES("char fence[1]", 1, "#", 1),
                       STRING("__rel_loc char[] after", 4, "after")));
    const struct trace_event *event = replay("");
    ck_assert_str_eq(event_text(event, "value"), texts[_i].text);
    ck_assert_str_eq(event_text(event, "before"), "before");
    ck_assert_str_eq(event_text(event, "after"), "after");
    ck_assert_uint_eq(assert_replay_matches_libtraceevent(SNAPSHOT), 1);
}
END_TEST

START_TEST(strings_of_every_length)
{
    enum {
        LONGEST = 300
    };

    for (gsize length = 0; length <= LONGEST; length++) {
        g_autofree char *text = g_strnfill(length, 'x');

        fake_record(snapshot, "test/strings",
                    FIELDS(BYTES("__data_loc char[] open", 4, text, length),
                           STRING("__data_loc char[] closed", 4, text)));
    }
    replay("");
    for (size_t length = 0; length <= LONGEST; length++) {
        ck_assert_uint_eq(strlen(event_text(trace_nth(trace, NULL, length), "open")), length);
        ck_assert_uint_eq(trace_event_field(trace_nth(trace, NULL, length), "closed")->size,
                          length);
    }
}
END_TEST

START_TEST(ip_addresses)
{
    snapshot->print_format = "\"%pI4 %pI6c %pISpc\", REC->four, REC->six, REC->socket";
    fake_record(snapshot, "test/net",
                FIELDS(BYTES("__u8 four[4]", 4, "\xc0\0\2\1", 4),
                       BYTES("__u8 six[16]", 16, "\x20\x01\x0d\xb8", 4),
                       BYTES("__u8 socket[28]", 28, "\2\0\0\x50\xc0\0\2\7", 8)));
    const struct trace_event *event = replay("");
    ck_assert_str_eq(event_text(event, "four"), "192.0.2.1");
    ck_assert_str_eq(event_text(event, "six"), "2001:db8::");
    ck_assert_str_eq(event_text(event, "socket"), "192.0.2.7:80");
}
END_TEST

static const char *const file_events[] = {"test/file", "ext4/ext4_sync_file_enter"};

START_TEST(a_device_is_numbered_as_by_stat)
{
    fake_record(snapshot, file_events[_i],
                FIELDS(UNSIGNED("dev_t dev", 4, 259 << 20 | 0x12345),
                       UNSIGNED("ino_t ino", 8, UINT64_C(1) << 40)));
    const struct trace_event *event = replay("");
    ck_assert_uint_eq(event_uint(event, "dev"), makedev(259, 0x12345));
    ck_assert_uint_eq(event_uint(event, "ino"), UINT64_C(1) << 40);
}
END_TEST

static void record_work(uint64_t work, uint64_t function)
{
    fake_record(snapshot, "workqueue/workqueue_execute_start",
                FIELDS(UNSIGNED("void * work", 8, work), UNSIGNED("void * function", 8, function)));
}

START_TEST(code_addresses_become_symbols)
{
    record_work(0, MODULE_FUNCTION);
    snapshot->print_format = "\"%pS\", (void *)REC->where";
    fake_record(snapshot, "test/code",
                FIELDS(UNSIGNED("unsigned long where", 8, FIRST_FUNCTION + 0x110)));
    fake_record(snapshot, "ftrace/kernel_stack",
                FIELDS(SIGNED("int size", 4, 2),
                       BYTES("unsigned long caller[8]", 64,
                             ((const uint64_t[]){FIRST_FUNCTION + 1, MODULE_FUNCTION}), 16)));
    ck_assert_str_eq(event_text(replay(""), "function"), "in_module");
    ck_assert_str_eq(event_text(trace_nth(trace, "code", 0), "where"), "second+0x10");
    ck_assert_str_eq(event_text(trace_nth(trace, "kernel_stack", 0), "caller"),
                     "first+0x1\nin_module");
}
END_TEST

START_TEST(pointers_are_hidden_and_equal_ones_stay_equal)
{
    record_work(KERNEL_POINTER, KERNEL_POINTER);
    record_work(KERNEL_POINTER + 8, 0);
    snapshot->cpu = 1;
    fake_record(snapshot, "test/pointers",
                FIELDS(UNSIGNED("struct work * same", 8, KERNEL_POINTER),
                       UNSIGNED("void * user", 8, 0x7fff00001234),
                       UNSIGNED("const char * unknown", 8, KERNEL_POINTER)));
    const uint64_t hidden = event_uint(replay(""), "work");
    const struct trace_event *other = trace_nth(trace, "pointers", 0);
    ck_assert_uint_ne(hidden, KERNEL_POINTER);
    ck_assert_uint_eq(event_uint(trace_nth(trace, NULL, 0), "function"), hidden);
    ck_assert_uint_ne(event_uint(trace_nth(trace, NULL, 1), "work"), hidden);
    ck_assert_uint_ne(event_uint(trace_nth(trace, NULL, 1), "work"), hidden + 8);
    ck_assert_uint_eq(event_uint(other, "same"), hidden);
    ck_assert_uint_eq(event_uint(other, "user"), 0x7fff00001234);
    ck_assert_uint_eq(g_ascii_strtoull(event_text(other, "unknown"), NULL, 16), hidden);
    g_autoptr(Trace) again = fake_replay(snapshot, "");
    ck_assert_uint_ne(event_uint(trace_nth(again, NULL, 0), "work"), hidden);
}
END_TEST

static const struct {
    const char *declaration;
    const char *print_format;
    bool is_hidden;
} integers[] = {
    {"u64 x", "\"\"", true},
    {"unsigned long x", "\"%lu\", REC->x", true},
    {"fl_owner_t x", "\"%lx\", REC->x", true},
    {"u64 x", "\"%s\", REC->x ? \"set\" : \"clear\"", true},
    {"u64 x", "\"%lld\", REC->x", false},
    {"u64 x", "\"%s\", __print_flags(REC->x, \"|\", {8, \"A\"})", false},
};

START_TEST(any_word_is_hashed_if_it_holds_a_kernel_address)
{
    const uint64_t values[] = {KERNEL_POINTER, 0x7fff00001234, UINT64_MAX, 0x8000000012345067};

    snapshot->print_format = integers[_i].print_format;
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        fake_record(snapshot, "test/new", FIELDS(UNSIGNED(integers[_i].declaration, 8, values[i])));
    ck_assert_int_eq(trace_event_field(replay(""), "x")->number != KERNEL_POINTER,
                     integers[_i].is_hidden);
    for (size_t i = 1; i < G_N_ELEMENTS(values); i++)
        ck_assert_uint_eq(trace_event_field(trace_nth(trace, NULL, i), "x")->number, values[i]);
}
END_TEST

START_TEST(addresses_in_an_array_are_hidden)
{
    fake_record(
        snapshot, "test/array",
        FIELDS(BYTES("unsigned long slots[2]", 16, ((const uint64_t[]){7, KERNEL_POINTER}), 16),
               UNSIGNED("void * same", 8, KERNEL_POINTER)));
    const struct trace_event *event = replay("");
    g_autofree char *expected = g_strdup_printf("7 %" G_GUINT64_FORMAT, event_uint(event, "same"));
    ck_assert_uint_ne(event_uint(event, "same"), KERNEL_POINTER);
    ck_assert_str_eq(event_text(event, "slots"), expected);
}
END_TEST

START_TEST(raw_pointers_are_kept_on_request)
{
    record_work(KERNEL_POINTER, FIRST_FUNCTION);
    fake_snapshot_save(snapshot);
    g_autoptr(Run) run = RUN_PROBESD("--replay", SNAPSHOT, "--raw-pointers", "-o", REPLAYED);

    assert_status(run, 0);
    trace = trace_load(REPLAYED);
    ck_assert_uint_eq(event_uint(trace_nth(trace, NULL, 0), "work"), KERNEL_POINTER);
    ck_assert_uint_eq(event_uint(trace_nth(trace, NULL, 0), "function"), FIRST_FUNCTION);
}
END_TEST

START_TEST(a_hidden_kallsyms_is_explained_and_reveals_nothing)
{
    write_file(SNAPSHOT "/kallsyms", "0000000000000000 T first\n");
    record_work(0, FIRST_FUNCTION);
    g_autoptr(Run) run = fake_replay_run(snapshot, "");

    assert_status(run, 0);
    assert_contains(run->err, "kernel.kptr_restrict");
    trace = trace_load(REPLAYED);
    ck_assert_uint_ne(event_uint(trace_nth(trace, NULL, 0), "function"), FIRST_FUNCTION);
}
END_TEST

enum {
    MAX_FIELDS = 100
};

static const guint field_counts[] = {31, 32, MAX_FIELDS};

START_TEST(a_wide_event_keeps_every_field)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    struct fake_field fields[MAX_FIELDS + 1] = {{0}};
    g_autofree char *long_text = g_strnfill(200, 'x');

    fields[0] = (struct fake_field)STRING("__data_loc char[] text", 4, long_text);
    for (guint i = 1; i < field_counts[_i]; i++) {
        g_ptr_array_add(names, g_strdup_printf("int field%u", i));
        fields[i] = (struct fake_field){names->pdata[i - 1], 4, i % 2, -(uint64_t)i, NULL, 0};
    }
    fake_record(snapshot, "test/wide", fields);
    const struct trace_event *event = replay("");
    ck_assert_int_eq(event->form, _i ? TRACE_FORM_KEY_VALUE : TRACE_FORM_DESCRIBED);
    ck_assert_uint_eq(event->field_count, field_counts[_i]);
    ck_assert_str_eq(event_text(event, "text"), long_text);
    ck_assert_uint_eq(assert_replay_matches_libtraceevent(SNAPSHOT), 1);
}
END_TEST

START_TEST(fields_of_one_name_are_told_apart)
{
    fake_record(snapshot, "test/twins", FIELDS(SIGNED("int a", 4, 1), SIGNED("int a", 4, 2)));
    const struct trace_event *event = replay("");
    ck_assert_int_eq(event_int(event, "a"), 1);
    ck_assert_int_eq(event_int(event, "a_2"), 2);
}
END_TEST

START_TEST(an_event_may_have_no_fields)
{
    fake_record(snapshot, "test/bare", (const struct fake_field[]){{0}});
    ck_assert_uint_eq(replay("")->field_count, 0);
}
END_TEST

START_TEST(a_synthetic_events_string_and_stack)
{
    fake_record(snapshot, "synthetic/waited",
                FIELDS(STRING("__data_loc char[] name", 8, "sh"),
                       BYTES("__data_loc unsigned long[] stack", 8,
                             ((const uint64_t[]){FIRST_FUNCTION + 1, MODULE_FUNCTION}), 16)));
    const struct trace_event *event = replay("");
    ck_assert_str_eq(event_text(event, "name"), "sh");
    ck_assert_str_eq(event_text(event, "stack"), "first+0x1\nin_module");
}
END_TEST

START_TEST(trace_printk_is_text)
{
    fake_record(snapshot, "ftrace/bprint",
                FIELDS(UNSIGNED("unsigned long ip", 8, FIRST_FUNCTION),
                       UNSIGNED("const char * fmt", 8, PRINTK_FORMAT),
                       BYTES("u32 buf[]", 0, "disk\0???\xfd\xff\xff\xff", 12)));
    fake_record(snapshot, "ftrace/bputs",
                FIELDS(UNSIGNED("unsigned long ip", 8, FIRST_FUNCTION),
                       UNSIGNED("const char * str", 8, CONSTANT_STRING)));
    ck_assert_str_eq(event_text(replay(""), "buf"), "disk has -3\n");
    ck_assert_str_eq(event_text(trace_nth(trace, "bputs", 0), "str"), "constant");
    ck_assert_str_eq(event_text(trace_nth(trace, "bputs", 0), "ip"), "first");
}
END_TEST

START_TEST(what_a_typed_message_lacks_is_in_a_supplement)
{
    for (int i = 0; i < 3; i++) {
        fake_record(snapshot, "task/task_rename",
                    FIELDS(SIGNED("pid_t pid", 4, i), SIGNED("int vendor", 4, -i)));
        record_work(0, 0);
        fake_record(
            snapshot, "ipi/ipi_raise",
            FIELDS(BYTES("__data_loc unsigned long[] target_cpus", 4, "\1\0\0\0\0\1\0\0", 8),
                   UNSIGNED("const char * reason", 8, CONSTANT_STRING)));
    }
    ck_assert_int_eq(replay("")->form, TRACE_FORM_TYPED);
    for (int i = 0; i < 3; i++) {
        ck_assert_int_eq(event_int(trace_nth(trace, "task_rename", (size_t)i), "pid"), i);
        ck_assert_int_eq(event_int(trace_nth(trace, "task_rename", (size_t)i), "vendor"), -i);
        ck_assert_str_eq(event_text(trace_nth(trace, "ipi_raise", (size_t)i), "target_cpus"),
                         "0,40");
    }
}
END_TEST

START_TEST(a_descriptor_is_used_on_request_or_where_types_disagree)
{
    fake_record(snapshot, "task/task_rename", FIELDS(SIGNED("int newcomm", 4, 5)));
    record_work(1, 2);
    const struct trace_event *event = replay("'descriptor_events': ['workqueue/*']");
    ck_assert_int_eq(event->form, TRACE_FORM_DESCRIBED);
    ck_assert_int_eq(event_int(event, "newcomm"), 5);
    ck_assert_int_eq(trace_nth(trace, NULL, 1)->form, TRACE_FORM_DESCRIBED);
}
END_TEST

START_TEST(system_call_arguments)
{
    static const uint64_t arguments[] = {1, 0, UINT64_MAX, 4, 5, 6};

    fake_record(
        snapshot, "raw_syscalls/sys_enter",
        FIELDS(SIGNED("long id", 8, -1), BYTES("unsigned long args[6]", 48, arguments, 48)));
    fake_record(snapshot, "syscalls/sys_enter_openat", FIELDS(UNSIGNED("int dfd", 8, 0xffffff9c)));
    const struct trace_event *event = replay("");
    ck_assert_int_eq(event_int(event, "id"), -1);
    ck_assert_uint_eq(event->field_count, 1 + G_N_ELEMENTS(arguments));
    for (size_t i = 0; i < G_N_ELEMENTS(arguments); i++)
        ck_assert_uint_eq(trace_event_field(event, "args")[i].number, arguments[i]);
    ck_assert_int_eq(event_int(trace_nth(trace, NULL, 1), "dfd"), -100);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "fields");

    tcase_add_checked_fixture(tests, begin, finish);
    tcase_add_loop_test(tests, integers_of_every_width_and_sign, 0, 4);
    ADD_TABLE_TEST(tests, a_field_that_becomes_text, texts);
    tcase_add_test(tests, strings_of_every_length);
    tcase_add_test(tests, ip_addresses);
    ADD_TABLE_TEST(tests, a_device_is_numbered_as_by_stat, file_events);
    tcase_add_test(tests, code_addresses_become_symbols);
    tcase_add_test(tests, pointers_are_hidden_and_equal_ones_stay_equal);
    ADD_TABLE_TEST(tests, any_word_is_hashed_if_it_holds_a_kernel_address, integers);
    tcase_add_test(tests, addresses_in_an_array_are_hidden);
    tcase_add_test(tests, raw_pointers_are_kept_on_request);
    tcase_add_test(tests, a_hidden_kallsyms_is_explained_and_reveals_nothing);
    ADD_TABLE_TEST(tests, a_wide_event_keeps_every_field, field_counts);
    tcase_add_test(tests, fields_of_one_name_are_told_apart);
    tcase_add_test(tests, an_event_may_have_no_fields);
    tcase_add_test(tests, a_synthetic_events_string_and_stack);
    tcase_add_test(tests, trace_printk_is_text);
    tcase_add_test(tests, what_a_typed_message_lacks_is_in_a_supplement);
    tcase_add_test(tests, a_descriptor_is_used_on_request_or_where_types_disagree);
    tcase_add_test(tests, system_call_arguments);
}

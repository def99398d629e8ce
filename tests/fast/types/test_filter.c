/* Filters in the words of a dump, and what a member of the daemon's group may see and test. */
#include "formats/disclosure.h"
#include "formats/field_list.h"
#include "formats/filter.h"
#include "formats/format_file.h"
#include "support/test.h"

#define FIELD(declaration, size, is_signed) \
    "\tfield:" declaration ";\toffset:8;\tsize:" #size ";\tsigned:" #is_signed ";\n"

static Format *format_of(const char *event, const char *fields, const char *print_format)
{
    g_autofree char *text =
        g_strdup_printf("name: %s\nID: 1\n\tfield:u16 common_type;\toffset:0;\tsize:2;\n"
                        "\tfield:int common_pid;\toffset:4;\tsize:4;\n%s\nprint fmt: %s\n",
                        strchr(event, '/') + 1, fields, print_format);
    Format *format = format_from_text(event, text, NULL, NULL);

    ck_assert_ptr_nonnull(format);
    return format;
}

static Format *sample_format(void)
{
    static const char fields[] =
        FIELD("int state", 4, 1) FIELD("u32 flags", 4, 0) FIELD("long prev", 8, 1)
            FIELD("dev_t dev", 4, 0) FIELD("u8 saddr[4]", 4, 0) FIELD("u8 six[16]", 16, 0)
                FIELD("char name[8]", 8, 0) FIELD("void * work", 8, 0) FIELD("void * run", 8, 0);

    return format_of(
        "g/e", fields,
        "\"%s %s %s%s %pI4 %pI6c %ps\", __print_symbolic(REC->state, {7, \"CLOSE\"}, {-1, "
        "\"A|B\"}),"
        "__print_flags(REC->flags, \"|\", {3, \"KERNEL\"}, {8, \"ZERO\"}),"
        "REC->prev & 3 ? __print_flags(REC->prev & 3, \"|\", {1, \"S\"}, {2, \"D\"}) : \"R\","
        "REC->prev & 4 ? \"+\" : \"\", REC->saddr, REC->six, REC->run");
}

static const char *const translations[][2] = {
    {"state==CLOSE", "state == 0x7"},
    {"state != \"A|B\"", "state != -1"},
    {"flags == KERNEL|ZERO|0x40", "flags == 0x4b"},
    {"!(flags & ZERO)||state > 3", "!(flags & 0x8)||state > 3"},
    {"prev == D", "(!(prev & 0x5) && prev & 0x2)"},
    {"prev != R+", "!(!(prev & 0x3) && prev & 0x4)"},
    {"dev == 259,1", "dev == 0x10300001"},
    {"dev == 8:1 || dev == 2049 || dev == 8388609",
     "dev == 0x800001 || dev == 0x800001 || dev == 8388609"},
    {"saddr == 127.0.0.1", "saddr == 0x100007f"},
    {"name == sh && comm ~ \"a b*\"", "name == \"sh\" && comm ~ \"a b*\""},
    {"name == 'say \"a) b\"'", "name == 'say \"a) b\"'"},
    {"run == vmstat_update+0x10", "run.function == vmstat_update"},
    {"run.function == f && CPU & CPUS{1-2} && common_pid >= 0",
     "run.function == f && CPU & CPUS{1-2} && common_pid >= 0"},
    {"state", "state"},
    {"name == \"open", "name == \"open"},
};

START_TEST(values_are_translated)
{
    g_autoptr(Format) format = sample_format();
    g_autofree char *filter = filter_translate(format, translations[_i][0], NULL);

    ck_assert_pstr_eq(filter, translations[_i][1]);
}
END_TEST

static const char *const refusals[][2] = {
    {"stat == 1", "no field \"stat\"; did you mean \"state\"?"},
    {"zzzzzz == 1", "it has state, flags, "},
    {"state == CLOSED", "did you mean \"CLOSE\"?"},
    {"dev == sda", "MAJOR,MINOR"},
    {"six == ::1", "only IPv4"},
    {"work == 0x1dbc640b01d62", "--raw-pointers"},
};

START_TEST(a_mistake_is_explained)
{
    g_autoptr(Format) format = sample_format();
    g_autoptr(GError) error = NULL;

    ck_assert_ptr_null(filter_translate(format, refusals[_i][0], &error));
    assert_contains(error->message, refusals[_i][1]);
}
END_TEST

START_TEST(system_calls_take_errors_and_negative_arguments)
{
    g_autoptr(Format) format =
        format_of("syscalls/sys_x", FIELD("int dfd", 8, 0) FIELD("long ret", 8, 1), "\"\"");
    g_autofree char *filter = filter_translate(format, "dfd == -100 && ret == ENOENT", NULL);

    ck_assert_pstr_eq(filter, "(dfd == 0xffffffffffffff9c || dfd == 0xffffff9c) && ret == -2");
}
END_TEST

START_TEST(fields_are_listed_with_their_names)
{
    g_autoptr(Format) format = sample_format();
    g_auto(GStrv) lines = field_list_lines(format);

    ck_assert_str_eq(lines[2], "    flags  u32  (flags)");
    ck_assert_str_eq(g_strchug(lines[3]), "KERNEL ZERO");
    ck_assert_str_eq(lines[6], "    dev    dev_t  (MAJOR,MINOR)");
}
END_TEST

static const struct {
    const char *event;
    const char *field;
    const char *print_format;
    bool is_public;
} disclosures[] = {
    {"g/e", FIELD("u64 count", 8, 0), "\"\"", true},
    {"g/e", FIELD("void * pointer", 8, 0), "\"\"", true},
    {"g/e", FIELD("char next_comm[16]", 16, 0), "\"\"", true},
    {"g/e", FIELD("__data_loc char[] filename", 4, 0), "\"\"", true},
    {"g/e", FIELD("u8 saddr[4]", 4, 0), "\"%pI4\", REC->saddr", true},
    {"g/e", FIELD("int val", 4, 1), "\"%d\", REC->val", true},
    {"raw_syscalls/sys_enter", FIELD("unsigned long args[6]", 48, 0), "\"\"", true},
    {"printk/console", FIELD("__data_loc char[] msg", 4, 0), "\"\"", false},
    {"future/e", FIELD("char anything[200]", 200, 0), "\"\"", false},
    {"i2c/i2c_reply", FIELD("__data_loc __u8[] buf", 4, 0), "\"\"", false},
    {"mmc/e", FIELD("u32 cmd_resp[4]", 16, 0), "\"\"", false},
    {"g/e", FIELD("struct secret copy", 24, 0), "\"\"", false},
    {"kvm/kvm_pio", FIELD("unsigned int val", 4, 0), "\"%x\", REC->val", false},
    {"kmem/mm_page_alloc", FIELD("unsigned long pfn", 8, 0), "\"\"", false},
    {"ftrace/bprint", FIELD("u32 buf[]", 0, 0) FIELD("const char * fmt", 8, 0), "\"\"", false},
    {"roots/probe", FIELD("u64 count", 8, 0) FIELD("unsigned long __probe_ip", 8, 0), "\"\"",
     false},
};

START_TEST(only_known_kinds_are_public)
{
    g_autoptr(Format) format =
        format_of(disclosures[_i].event, disclosures[_i].field, disclosures[_i].print_format);

    ck_assert_int_eq(field_is_public(format, format_field(format, 0), 8),
                     disclosures[_i].is_public);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "filter");

    ADD_TABLE_TEST(tests, values_are_translated, translations);
    ADD_TABLE_TEST(tests, a_mistake_is_explained, refusals);
    tcase_add_test(tests, system_calls_take_errors_and_negative_arguments);
    tcase_add_test(tests, fields_are_listed_with_their_names);
    ADD_TABLE_TEST(tests, only_known_kinds_are_public, disclosures);
}

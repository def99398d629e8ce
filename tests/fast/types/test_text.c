/* Symbols, hidden pointers, trace_printk and markers. */
#include "encode/marker.h"
#include "encode/printk.h"
#include "encode/render.h"
#include "support/fake_host.h"
#include "support/test.h"

static FakeHost *host;
static struct table *table;

static ptrdiff_t read_stream(void *file, char *bytes, size_t size)
{
    return (ptrdiff_t)fread(bytes, 1, size, file);
}

static void begin(uint32_t long_size, bool keep_raw_pointers)
{
    const char *kallsyms = long_size == 4 ? "81000000 T first\n"
                                          : "ffffffffc0000000 t in_module\t[module]\n"
                                            "ffffffff81000000 T first\n"
                                            "ffffffff81000000 T alias\n"
                                            "ffffffff810000f0 T __pfx_second\n"
                                            "ffffffff81000100 W second\n"
                                            "ffffffff81000200 T _etext\n"
                                            "ffffffff82000000 D data\n";
    FILE *file = fmemopen((void *)kallsyms, strlen(kallsyms), "r");
    const char *reason;

    host = fake_host_new(NULL);
    table = translation_table_new(&host->source, long_size, keep_raw_pointers);
    addresses_set_symbols(&table->addresses,
                          table->addresses.kallsyms->parse(read_stream, file, &reason));
    fclose(file);
}

static void finish(void)
{
    g_clear_pointer(&table, translation_table_free);
    g_clear_pointer(&host, fake_host_free);
}

static const struct {
    uint64_t address;
    const char *text;
} code_addresses[] = {
    {0, "0x0"},
    {0xffffffff80ffffff, "0xffffffff80ffffff"},
    {0xffffffff81000000, "first"},
    {0xffffffff8100002a, "first+0x2a"},
    {0xffffffff81000100, "second"},
    {0xffffffff81000208, "0xffffffff81000208"},
    {0xffffffff82000000, "0xffffffff82000000"},
    {0xffffffffc0000010, "in_module+0x10"},
    {0xffffffffd0000000, "0xffffffffd0000000"},
};

START_TEST(code_address)
{
    g_autoptr(GString) text = g_string_new(NULL);

    begin(8, true);
    render_address(text, &table->addresses, MEANS_CODE_ADDRESS, code_addresses[_i].address);
    ck_assert_str_eq(text->str, code_addresses[_i].text);
}
END_TEST

static const struct {
    uint64_t address;
    uint32_t long_size;
    bool is_hidden;
} pointers[] = {
    {0, 8, false},
    {0x00007ffd12345678, 8, false},
    {0xffff888012345678, 8, true},
    {0xffffffffc0001000, 8, true},
    {(uint64_t)-ENOMEM, 8, false},
    {0x08048000, 4, false},
    {0x82345678, 4, true}, /* this kernel's functions show that it starts at 2 GiB */
    {0xc2345678, 4, true},
    {(uint32_t)-ENOMEM, 4, false},
};

START_TEST(only_kernel_pointers_are_hidden)
{
    begin(pointers[_i].long_size, false);
    ck_assert_int_eq(probesd_hash_pointer(&table->addresses.pointers, pointers[_i].address) !=
                         pointers[_i].address,
                     pointers[_i].is_hidden);
}
END_TEST

START_TEST(constant_strings_are_unescaped)
{
    begin(8, false);
    addresses_add_strings(&table->addresses,
                          "0x10 : \"say \\\"a\\\"\\t\\d\\n\"\nnonsense\n0x20 : \"\"\n0x30 : \"\n");
    ck_assert_str_eq(addresses_string(&table->addresses, 0x10), "say \"a\"\t\\d\n");
    ck_assert_str_eq(addresses_string(&table->addresses, 0x20), "");
    ck_assert_ptr_null(addresses_string(&table->addresses, 0x30));
}
END_TEST

#define PACKED(bytes) bytes, sizeof(bytes) - 1

static const struct {
    uint32_t long_size;
    const char *format;
    const char *arguments;
    size_t size;
    const char *text;
} printks[] = {
    {8, "100%% plain", PACKED(""), "100% plain"},
    {8, "%d %u", PACKED("\xff\xff\xff\xff\xff\xff\xff\xff"), "-1 4294967295"},
    {8, "%d %ld", PACKED("\1\0\0\0\0\0\0\0\1\0\0\0"), "1 4294967296"},
    {4, "%ld %zu", PACKED("\xfe\xff\xff\xff\2\0\0\0"), "-2 2"},
    {4, "%llx", PACKED("\1\0\0\0\2\0\0\0"), "200000001"},
    {8, "%c%hhd %hd %d", PACKED("a\xff\xfe\xff\3\0\0\0"), "a-1 -2 3"},
    {8, "%c %hu", PACKED("a?\7\0"), "a 7"},
    {8, "%s=%d", PACKED("ab\0?\5\0\0\0"), "ab=5"},
    {8, "[%-4s|%4s|%.2s]", PACKED("a\0b\0cde\0"), "[a   |   b|cd]"},
    {8, "%04X %#o %+d", PACKED("\xab\0\0\0\10\0\0\0\1\0\0\0"), "00AB 010 +1"},
    {8, "[%*d]", PACKED("\3\0\0\0\7\0\0\0"), "[  7]"},
    {8, "[%*d]", PACKED("\xfd\xff\xff\xff\7\0\0\0"), "[7  ]"},
    {8, "%.*s", PACKED("\2\0\0\0xyz\0"), "xy"},
    {8, "%pS!", PACKED("\x10\0\0\x81\xff\xff\xff\xff"), "first+0x10!"},
    {8, "%p", PACKED("\x34\x12\0\0\0\0\0\0"), "0x1234"},
    {8, "%*pbl",
     PACKED("\x08\0\0\0"
            "0-2\0"),
     "0-2"},
    {8, "%pe", PACKED("\xea\xff\xff\xff\xff\xff\xff\xff"), "-EINVAL"},
    {8, "%pI4 %d", PACKED("1.2.3.4\0\2\0\0\0"), "1.2.3.4 2"},
    {8, "%d %d %s", PACKED("\1\0\0\0"), "1 %d %s"},
    {8, "%s", PACKED("open"), "%s"},
    {8, "%n %d", PACKED("\1\0\0\0\2\0\0\0"), "%n %d"},
    {8, "ends in %", PACKED(""), "ends in %"},
};

static char *render(const char *format, const char *arguments, size_t size)
{
    g_autofree uint8_t *bytes = memcpy(g_malloc0(size + PAGE_SLACK), arguments, size);
    GString *text = g_string_new(NULL);

    render_printk(text, table, format, (struct byte_range){bytes, size});
    return g_string_free(text, false);
}

START_TEST(trace_printk)
{
    begin(printks[_i].long_size, false);
    g_autofree char *text = render(printks[_i].format, printks[_i].arguments, printks[_i].size);
    ck_assert_str_eq(text, printks[_i].text);
}
END_TEST

START_TEST(trace_printk_bounds_widths_and_hides_pointers)
{
    begin(8, false);
    g_autofree char *wide = render("%*d%2000000000d", PACKED("\xff\xff\xff\x7f\1\0\0\0\1\0\0\0"));
    g_autofree char *pointer = render("%px", PACKED("\x78\x56\x34\x12\x80\x88\xff\xff"));
    ck_assert_uint_lt(strlen(wide), 4096);
    ck_assert(g_str_has_prefix(pointer, "0x"));
    assert_lacks(pointer, "12345678");
}
END_TEST

static const struct {
    const char *text;
    const char *prefix;
} markers[] = {
    {"B|12|name\n", ""},
    {"B|12|a|b", ""},
    {"E\n", ""},
    {"E|12", ""},
    {"I|12|name", ""},
    {"C|12|name|-5\n", ""},
    {"S|12|name|7", ""},
    {"F|12|name|7", ""},
    {"N|12|track|name", ""},
    {"G|12|track|name|7", ""},
    {"H|12|track|7", ""},
    {"H|12|track|name|7", ""},
    {"trace_event_clock_sync: parent_ts=1.5", ""},
    {"free text\n", "I|0|"},
    {"Everything", "I|0|"},
    {"B", "I|0|"},
    {"B|pid|name", "I|0|"},
    {"C|12|name", "I|0|"},
    {"C|12|name|many", "I|0|"},
    {"X|12|name", "I|0|"},
    {"\xc3\xa9t\xc3\xa9", "I|0|"},
    {"", "I|0| "},
    {"\n", "I|0| "},
    {"|bar", "I|0| "},
    {"||", "I|0| "},
    {"\xff", "I|0| "},
};

START_TEST(only_free_text_is_made_an_instant)
{
    const struct byte_range prefix = marker_prefix(
        (struct byte_range){(const uint8_t *)markers[_i].text, strlen(markers[_i].text)});
    g_autofree char *text = g_strndup((const char *)prefix.bytes, prefix.size);

    ck_assert_str_eq(text, markers[_i].prefix);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "text");

    tcase_add_checked_fixture(tests, NULL, finish);
    ADD_TABLE_TEST(tests, code_address, code_addresses);
    ADD_TABLE_TEST(tests, only_kernel_pointers_are_hidden, pointers);
    tcase_add_test(tests, constant_strings_are_unescaped);
    ADD_TABLE_TEST(tests, trace_printk, printks);
    tcase_add_test(tests, trace_printk_bounds_widths_and_hides_pointers);
    ADD_TABLE_TEST(tests, only_free_text_is_made_an_instant, markers);
}

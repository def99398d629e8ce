#include "formats/meaning.h"
#include "formats/print_format.h"
#include "lib/typed_events.h"
#include "support/test.h"

#define HEAD                                                               \
    "name: sample\nID: 42\nformat:\n"                                      \
    "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n" \
    "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"

static Format *parse_one(const char *group, const char *declaration, uint32_t size,
                         const char *print_format)
{
    g_autofree char *text =
        g_strdup_printf(HEAD "\tfield:%s;\toffset:8;\tsize:%u;\tsigned:0;\n\nprint fmt: %s\n",
                        declaration, size, print_format);
    Format *format = format_parse(group, text, NULL);

    ck_assert_msg(format, "%s is not understood", declaration);
    ck_assert_uint_eq(format->fields->len, 1);
    print_format_read(format, NULL);
    return format;
}

static const struct field *first_field(const Format *format)
{
    return &g_array_index(format->fields, struct field, 0);
}

START_TEST(names_ids_and_common_fields)
{
    g_autoptr(Format) format =
        format_parse("group",
                     HEAD "\tfield:s16 level;\toffset:10;\tsize:2;\tsigned:1;\n"
                          "\tfield:int common_knowledge;\toffset:12;\tsize:4;\n\n"
                          "print fmt: \"\nfield:int fake; offset:1; size:1;\"\n",
                     NULL);

    ck_assert_ptr_nonnull(format);
    ck_assert_str_eq(format->group, "group");
    ck_assert_str_eq(format->name, "sample");
    ck_assert_uint_eq(format->id, 42);
    ck_assert_uint_eq(format->common_fields->len, 2);
    ck_assert_uint_eq(format->fields->len, 2);
    ck_assert_uint_eq(first_field(format)->offset, 10);
    ck_assert(first_field(format)->is_signed);
}
END_TEST

static const struct {
    const char *text;
    const char *name;
    const char *type;
    uint32_t size;
    enum extent extent;
    uint32_t element_count;
    bool is_array;
} declarations[] = {
    {"unsigned long long x", "x", "unsigned long long", 8, EXTENT_FIXED, 0, false},
    {"loff_t offset", "offset", "loff_t", 8, EXTENT_FIXED, 0, false},
    {"size_t size", "size", "size_t", 8, EXTENT_FIXED, 0, false},
    {"const char * x", "x", "const char *", 8, EXTENT_FIXED, 0, false},
    {"struct page *x", "x", "struct page *", 8, EXTENT_FIXED, 0, false},
    {"char x[16]", "x", "char", 16, EXTENT_FIXED, 16, true},
    {"char x[TASK_COMM_LEN]", "x", "char", 16, EXTENT_FIXED, 0, true},
    {"char x[32 + 2]", "x", "char", 34, EXTENT_FIXED, 0, true},
    {"__u8 x[sizeof(struct sockaddr_in6)]", "x", "__u8", 28, EXTENT_FIXED, 0, true},
    {"u8 x[sizeof(a[0]) * 2]", "x", "u8", 8, EXTENT_FIXED, 0, true},
    {"u32 x[2][3]", "x", "u32", 24, EXTENT_FIXED, 6, true},
    {"__data_loc char[] x", "x", "char", 4, EXTENT_DATA_LOC, 0, true},
    {"__data_loc cpumask_t x", "x", "cpumask_t", 4, EXTENT_DATA_LOC, 0, true},
    {"__rel_loc u64[] x", "x", "u64", 4, EXTENT_REL_LOC, 0, true},
    {"char x[]", "x", "char", 0, EXTENT_TRAILING, 0, true},
    {"char x", "x", "char", 0, EXTENT_TRAILING, 0, true},
};

START_TEST(declaration)
{
    g_autoptr(Format) format = parse_one("g", declarations[_i].text, declarations[_i].size, "\"\"");
    const struct field *field = first_field(format);

    ck_assert_str_eq(field->name, declarations[_i].name);
    ck_assert_str_eq(field->type, declarations[_i].type);
    ck_assert_uint_eq(field->size, declarations[_i].size);
    ck_assert_int_eq(field->extent, declarations[_i].extent);
    ck_assert_uint_eq(field->element_count, declarations[_i].element_count);
    ck_assert_int_eq(field->is_array, declarations[_i].is_array);
}
END_TEST

static const char *const bad_formats[] = {
    "",
    "garbage",
    "name: a\nID: 65536\nprint fmt: \"\"",
    "name: a\nID: 1\nformat:\n\nprint fmt: \"\"",
    HEAD,
    HEAD "\tfield:int;\toffset:8;\tsize:4;\n\nprint fmt: \"\"",
    HEAD "\tfield:int x;\tsize:4;\n\nprint fmt: \"\"",
    HEAD "\tfield:int x;\toffset:8;\n\nprint fmt: \"\"",
    HEAD "\tfield:int x;\toffset:-8;\tsize:4;\n\nprint fmt: \"\"",
    HEAD "\tfield:int x;\toffset:8;\tsize:4294967300;\n\nprint fmt: \"\"",
    HEAD "\tfield:__data_loc char[] x;\toffset:8;\tsize:2;\n\nprint fmt: \"\"",
    HEAD "\tfield:[[[;\toffset:8;\tsize:4;\n\nprint fmt: \"\"",
};

START_TEST(a_bad_format_is_refused_with_a_reason)
{
    g_autoptr(GError) error = NULL;

    ck_assert_ptr_null(format_parse("g", bad_formats[_i], &error));
    ck_assert_ptr_nonnull(error);
}
END_TEST

START_TEST(a_cut_format_is_refused_or_has_all_its_fields)
{
    static const char whole[] =
        HEAD "\tfield:char a[4];\toffset:8;\tsize:4;\tsigned:0;\n"
             "\tfield:void * b;\toffset:16;\tsize:8;\tsigned:0;\n\n"
             "print fmt: \"%.*s\\\" %llx %pS\", 2, REC->a, f('('), REC->b\n";

    for (size_t size = 0; size < sizeof whole; size++) {
        g_autofree char *text = g_strndup(whole, size);
        g_autoptr(Format) format = format_parse("g", text, NULL);

        if (format)
            print_format_read(format, NULL);
        ck_assert(format ? format->fields->len == 2 : size < sizeof whole - 1);
    }
}
END_TEST

static const struct {
    const char *print_format;
    enum shown_as shown_as;
} hints[] = {
    {"\"%lu\", REC->x", SHOWN_AS_UNSIGNED},
    {"\"%p\", REC->x", SHOWN_AS_POINTER},
    {"\"%pK\", (void *)REC->x", SHOWN_AS_POINTER},
    {"\"%ps\", ((void *)(REC->x))", SHOWN_AS_SYMBOL},
    {"\"%pS %p\", REC->x, REC->x", SHOWN_AS_SYMBOL},
    {"\"%s\", REC->x", SHOWN_AS_STRING},
    {"\"%pI6c\", REC->x", SHOWN_AS_IP_ADDRESS},
    {"\"%pM\", REC->x", SHOWN_AS_MAC_ADDRESS},
    {"\"100%% %*d %p\", 4, 5, REC->x", SHOWN_AS_POINTER},
    {"\"a, \\\"%s\\\"\" \" %p\", f(1, \",)\", ','), REC->x", SHOWN_AS_POINTER},
    {"\"%s %p\", __print_flags(1, \"|\", {1, \"a\"}, {2, \"b\"}), REC->x", SHOWN_AS_POINTER},
    {"\"%s\", REC->x ? \"yes\" : \"no\"", SHOWN_INDIRECTLY},
    {"\"%s\", __print_symbolic(REC->x, {1, \"a\"})", SHOWN_INDIRECTLY},
    {"\"%p\", ((struct page *)base) + (REC->x)", SHOWN_INDIRECTLY},
    {"\"%p\", REC->xy", SHOWN_INDIRECTLY},
    {"\"%d %p\", REC->x", SHOWN_AS_SIGNED},
    {"\"%#lx\", (REC)->x", SHOWN_AS_HEXADECIMAL},
    {"\"%pI4\", &REC->x", SHOWN_AS_IP_ADDRESS},
    {"\"%pISpc\", __get_sockaddr(x)", SHOWN_AS_SOCKET_ADDRESS},
    {"\"%s\", __get_cpumask(x)", SHOWN_AS_CPU_MASK},
};

START_TEST(print_format_hint)
{
    g_autoptr(Format) format = parse_one("g", "unsigned long x", 8, hints[_i].print_format);

    ck_assert_int_eq(first_field(format)->shown_as, hints[_i].shown_as);
}
END_TEST

static const struct {
    const char *group;
    const char *declaration;
    uint32_t size;
    uint32_t long_size;
    enum meaning meaning;
    uint32_t width;
} meanings[] = {
    {"g", "unsigned long count", 8, 8, MEANS_NUMBER, 8},
    {"g", "dev_t dev", 4, 8, MEANS_DEVICE, 4},
    {"g", "dev_t dev", 4, 4, MEANS_DEVICE, 4},
    {"g", "struct sock * sk", 8, 8, MEANS_POINTER, 8},
    {"g", "struct sock * sk", 4, 4, MEANS_POINTER, 4},
    {"g", "void * function", 8, 8, MEANS_CODE_ADDRESS, 8},
    {"g", "unsigned long call_site", 4, 4, MEANS_CODE_ADDRESS, 4},
    {"g", "u32 ip", 4, 4, MEANS_NUMBER, 4},
    {"g", "const char * name", 8, 8, MEANS_STRING_POINTER, 8},
    {"syscalls", "const char * name", 8, 8, MEANS_NUMBER, 8},
    {"syscalls", "int fd", 8, 8, MEANS_NUMBER, 4},
    {"g", "char name[8]", 8, 8, MEANS_NAME, 1},
    {"g", "char line[8]", 8, 8, MEANS_TEXT, 1},
    {"g", "u8 mac[6]", 6, 8, MEANS_BYTES, 1},
    {"g", "struct odd value", 12, 8, MEANS_BYTES, 1},
    {"g", "pte_t entries[2]", 16, 8, MEANS_NUMBERS, 8},
    {"g", "__data_loc u16[] list", 4, 8, MEANS_NUMBERS, 2},
    {"g", "__data_loc unsigned long[] list", 4, 4, MEANS_NUMBERS, 4},
    {"g", "__data_loc unsigned long long[] list", 4, 4, MEANS_NUMBERS, 8},
    {"g", "__data_loc unsigned long[] target_cpus", 4, 8, MEANS_CPU_MASK, 8},
    {"ftrace", "unsigned long caller[8]", 64, 8, MEANS_STACK, 8},
};

START_TEST(meaning_of_a_field)
{
    g_autoptr(Format) format =
        parse_one(meanings[_i].group, meanings[_i].declaration, meanings[_i].size, "\"\"");
    const struct value_type type =
        field_value_type(format, first_field(format), meanings[_i].long_size);

    ck_assert_int_eq(type.meaning, meanings[_i].meaning);
    ck_assert_uint_eq(type.width, meanings[_i].width);
}
END_TEST

static void assert_fields_are_found(const struct typed_event *event, char **words)
{
    static const char *const kinds[] = {[TYPED_NUMBER] = "",
                                        [TYPED_SIGNED] = "signed",
                                        [TYPED_TEXT] = "text",
                                        [TYPED_BYTES] = "bytes",
                                        [TYPED_LIST] = "list"};

    ck_assert_uint_eq(event->field_count, g_strv_length(words));
    for (; *words; words++) {
        g_auto(GStrv) parts = g_strsplit_set(*words, "=:", -1);
        const struct typed_field *field = typed_event_field(event, parts[0]);

        ck_assert_ptr_nonnull(field);
        ck_assert_uint_eq(field->number, strtoul(parts[1], NULL, 10));
        ck_assert_int_eq(field->is_required, g_str_has_suffix(parts[1], "!"));
        ck_assert_str_eq(kinds[field->kind], parts[2] ? parts[2] : "");
    }
}

START_TEST(every_typed_event_is_found_under_its_own_number)
{
    g_autofree char *path = source_path("schemas/ftrace-events.txt");
    g_autofree char *table = read_file(path);
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);

    for (char *rest = table, *line; (line = strsep(&rest, "\n"));) {
        g_auto(GStrv) words = g_strsplit_set(line, "/ ", -1);

        if (!*line || *line == '#')
            continue;
        const struct typed_event *event = typed_event_named(words[0], words[1]);
        ck_assert_msg(event, "%s", line);
        ck_assert_uint_eq(event->number, strtoul(words[2], NULL, 10));
        ck_assert(g_hash_table_add(numbers, GUINT_TO_POINTER(event->number)));
        assert_fields_are_found(event, words + 3);
    }
    ck_assert_uint_gt(g_hash_table_size(numbers), 0);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "formats");

    tcase_add_test(tests, names_ids_and_common_fields);
    ADD_TABLE_TEST(tests, declaration, declarations);
    ADD_TABLE_TEST(tests, a_bad_format_is_refused_with_a_reason, bad_formats);
    tcase_add_test(tests, a_cut_format_is_refused_or_has_all_its_fields);
    ADD_TABLE_TEST(tests, print_format_hint, hints);
    ADD_TABLE_TEST(tests, meaning_of_a_field, meanings);
    tcase_add_test(tests, every_typed_event_is_found_under_its_own_number);
}

/* Both forms of a configuration, before validation. */
#include "config/config_file.h"
#include "config/locate.h"
#include "support/test.h"

static json_t *parse(const char *source, GError **error)
{
    g_autoptr(GString) text = g_string_new(source);

    return config_parse(text, error);
}

/* The JSON is written with ' for ". */
static const char *const translations[][2] = {
    {"a: 1 b: -2 c: 0x1F d: 010", "{'a': 1, 'b': -2, 'c': 31, 'd': 10}"},
    {"a: .5 b: 1e3 c: 2.5f d: 9223372036854775807",
     "{'a': 0.5, 'b': 1e3, 'c': 2.5, 'd': 9223372036854775807}"},
    {"a: true b: False c: NAME d: inf e: 5s",
     "{'a': true, 'b': false, 'c': 'NAME', 'd': 'inf', 'e': '5s'}"},
    {"a {} b: {} c <d: 1> e: <>", "{'a': {}, 'b': {}, 'c': {'d': 1}, 'e': {}}"},
    {"a{b:1}c{d:X}", "{'a': {'b': 1}, 'c': {'d': 'X'}}"},
    {"a: 1; b: 2, c { d: 3, };", "{'a': 1, 'b': 2, 'c': {'d': 3}}"},
    {"a \"x\" b 2", "{'a': 'x', 'b': 2}"},
    {"a: 1 b: 0 a: 2 a: [3, 4] a: 5", "{'a': [1, 2, 3, 4, 5], 'b': 0}"},
    {"a: [] b [{c: 1}, {c: 2},]", "{'a': [], 'b': [{'c': 1}, {'c': 2}]}"},
    {"a: \"x\" # gap\n 'y' \"#\"", "{'a': 'xy#'}"},
    {"a: '\\t\\\\\\\"\\101\\x42\\303\\251\\u00e9\\U0001F600'",
     "{'a': '\\t\\\\\\u0022AB\\u00e9\\u00e9\\ud83d\\ude00'}"},
    {"# caf\xe9 {\ra: 1 # end", "{'a': 1}"},
    {"a:\xc2\xa0"
     "1",
     "{'a': 1}"},
    {" \r\n{\"a\": \"#<\"}", "{'a': '#<'}"},
};

START_TEST(text_becomes_json)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) actual = parse(translations[_i][0], &error);
    g_autofree char *wanted_text = g_strdelimit(g_strdup(translations[_i][1]), "'", '"');
    g_autoptr(json_t) wanted = json_loads(wanted_text, 0, NULL);

    ck_assert_msg(actual, "%s", error->message);
    g_autofree char *actual_text = json_dumps(actual, 0);
    ck_assert_msg(json_equal(actual, wanted), "%s is not %s", actual_text, wanted_text);
}
END_TEST

static const char *const refusals[][2] = {
    {" # nothing\n", "1:1: the configuration is empty"},
    {"a {\n  b {\n}", "1:3: this bracket is never closed"},
    {"a {}\r\n}", "2:1: this bracket closes nothing"},
    {"a {}\r\r>", "3:1: this bracket closes nothing"},
    {"a { >", "1:5: expected }, not >"},
    {"a:", "1:3: expected a value, but the text ends here"},
    {"a: [1 2]", "1:7: expected a comma or ], not 2"},
    {"a: [[1]]", "1:5: expected a value, not ["},
    {"a: 1 2", "1:6: expected a key, not 2"},
    {"a: 1,,", "1:6: expected a key, not ,"},
    {"a:\nb: 1", "2:1: expected a value for a"},
    {"a:\nb { c: 1 }", "2:1: expected a value for a"},
    {"a: sched:sched_switch",
     "1:4: expected a value for a; a name with a colon in it takes quotes"},
    {"a: sched/sched_switch", "1:9: put quotes around a name"},
    {"a: irq/*", "1:7: put quotes around a name"},
    {"a: \"\xc3\xa9\" b: \"x\nc: \"y\"", "1:11: this string is not closed"},
    {"a: \"x\\", "1:4: this string is not closed"},
    {"a: \"C:\\data\"", "1:7: this is no valid escape"},
    {"a: \"\\400\"", "1:5: this is no valid escape"},
    {"a: \"\\8\"", "1:5: this is no valid escape"},
    {"a: \"\\ud800\"", "1:5: this is no valid escape"},
    {"a: \"caf\xe9\"", "1:8: this character is not UTF-8"},
    {"a: \xe2\x80\x9cx\xe2\x80\x9d", "1:4: strings take straight quotes"},
    {"a: \xe2\x80\x8b", "1:4: expected a value, not the character U+200B"},
    {"a = 1", "1:3: a colon goes between"},
    {"// why\na: 1", "1:1: comments in the text form begin with #"},
    {"a: 1 /* why */", "1:6: comments in the text form begin with #"},
    {"a { [x.y] {} }", "1:5: extensions"},
    {"```\na: 1\n```", "1:1: remove the Markdown fence"},
    {"\n\x06\x08\x80", "2:1: this is a control character; a binary configuration"},
    {"/* why */ {}", "1:1: not valid JSON"},
    {"# why\n{}", "JSON has no comments"},
    {"{\"a\": [1,\r\n]}", "2:1: not valid JSON"},
    {"{\"a\": [1,\r\n]}", "remove the trailing comma"},
    {"{\"a\": 1\n\"b\": 2}", "is a comma missing"},
    {"{a: 1}", "JSON keys take double quotes"},
    {"{\"a\": 1", "is not closed"},
    {"{\"a\": \"caf\xe9\"}", "save it as UTF-8"},
    {"{\xc2\xa0}", "no-break space"},
};

START_TEST(a_refusal_gives_the_place_and_the_cause)
{
    g_autoptr(GError) error = NULL;

    ck_assert_ptr_null(parse(refusals[_i][0], &error));
    assert_contains(error->message, refusals[_i][1]);
}
END_TEST

static const struct {
    const char *head, *opening, *middle, *closing, *tail;
    int most;
    const char *refusal;
} limits[] = {
    {"", "a {", "", "}", "", 64, "1:195: a configuration nests 64 deep at most"},
    {"", "[", "", "]", "", 64, "1:65: a configuration nests 64 deep at most"},
    {"", "a: 1\n", "", "", "", 50000, "50001:1: a configuration has 100000 keys and values"},
    {"[", "{},", "0", "", "]", 99998, "100000 keys and values"},
};

static json_t *parse_repeated(int row, int count, GError **error)
{
    g_autoptr(GString) text = g_string_new(limits[row].head);

    for (int i = 0; i < count; i++)
        g_string_append(text, limits[row].opening);
    g_string_append(text, limits[row].middle);
    for (int i = 0; i < count; i++)
        g_string_append(text, limits[row].closing);
    return config_parse(g_string_append(text, limits[row].tail), error);
}

START_TEST(a_limit_is_where_the_manual_says)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) largest = parse_repeated(_i, limits[_i].most, NULL);

    ck_assert_ptr_nonnull(largest);
    ck_assert_ptr_null(parse_repeated(_i, limits[_i].most + 1, &error));
    assert_contains(error->message, limits[_i].refusal);
}
END_TEST

/* The text, a message of validation, and what the text goes on with at its place. */
static const char *const places[][3] = {
    {"a: 'b' 'b' c { b: 1 } b: 2", "b: bad", "b: 2"},
    {"a {b: 1} x: [1] a {b: 2}", "a[1].b: bad", "b: 2}"},
    {"a: 1 a: [2, 3]; a: 4", "a[2]: bad", "3]; a: 4"},
    {"a: 1 a: [2, 3]; a: 4", "a[3]: bad", "a: 4"},
    {"a { b {c: 1 d: 2} }", "a[0].b: unknown key \"d\"; did you mean \"c\"?", "d: 2} }"},
    {"a { b {} }", "a.b.c: bad", "b {} }"},
    {"{\"x\": \"a\", \"aB\": [{}, {\"c\": 1}]}", "a_b[1].c: bad", "\"c\": 1}]}"},
    {"{\"a\": {\"b c\": 1}, \"b c\": 2}", "unknown key \"b c\"", "\"b c\": 2}"},
    {"a: 1", "the daemon has gone: a", NULL},
};

START_TEST(a_refusal_is_found_in_the_text)
{
    g_autoptr(GString) text = g_string_new(places[_i][0]);

    ck_assert_pstr_eq(locate_refusal(text, places[_i][1]), places[_i][2]);
}
END_TEST

/* Run under the sanitizers, this also shows that no cut leads a scanner past the end. */
START_TEST(a_file_that_is_cut_parses_only_between_fields)
{
    g_autofree char *path = source_path("tests/fast/config/samples/session.pbtxt");
    g_autofree char *whole = read_file(path);
    int depth = 0;

    for (size_t length = 1; whole[length - 1]; length++) {
        g_autofree char *part = g_strndup(whole, length);
        g_autoptr(GError) error = NULL;
        g_autoptr(json_t) json = parse(part, &error);

        depth += (whole[length - 1] == '{') - (whole[length - 1] == '}');
        ck_assert_msg(json ? depth == 0 : g_ascii_isdigit(*error->message), "at %zu", length);
    }
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "parsing");

    ADD_TABLE_TEST(tests, text_becomes_json, translations);
    ADD_TABLE_TEST(tests, a_refusal_gives_the_place_and_the_cause, refusals);
    ADD_TABLE_TEST(tests, a_limit_is_where_the_manual_says, limits);
    ADD_TABLE_TEST(tests, a_refusal_is_found_in_the_text, places);
    tcase_add_test(tests, a_file_that_is_cut_parses_only_between_fields);
}

#include "config/merge.h"
#include "config/values.h"
#include "lib/error.h"
#include "lib/nearest.h"
#include "lib/units.h"
#include "support/test.h"

/* With ' for ". */
static json_t *parse(const char *text)
{
    g_autofree char *copy = g_strdelimit(g_strdup(text), "'", '"');
    json_t *json = json_loads(copy, 0, NULL);

    ck_assert_msg(json, "%s is not JSON", copy);
    return json;
}

static void assert_json(const json_t *json, const char *text)
{
    g_autoptr(json_t) wanted = parse(text);
    g_autofree char *actual = json_dumps(json, 0);

    ck_assert_msg(json_equal(json, wanted), "%s is not %s", actual, text);
}

struct quantity {
    const char *text;
    gint64 units; /* 0 if it is refused */
};

static const struct quantity durations[] = {
    {"500ms", 500}, {"5s", 5000},    {"2m", 120000},    {"1.5", 1500}, {"0.1s", 100},
    {"1.1s", 1100}, {"1h", 3600000}, {"2 MIN", 120000}, {"1us", 1},    {"", 0},
    {"s", 0},       {"0", 0},        {"-1s", 0},        {"5x", 0},     {"5s sec", 0},
    {"1m30s", 0},   {"nan", 0},      {"inf", 0},        {"1e300s", 0},
};

START_TEST(duration_in_milliseconds)
{
    g_autoptr(GError) error = NULL;
    gint64 units = 0;

    ck_assert_int_eq(parse_duration(durations[_i].text, NS_PER_MS, &units, &error),
                     durations[_i].units != 0);
    ck_assert_int_eq(units, durations[_i].units);
    ck_assert(units || error->code == EINVAL);
}
END_TEST

static const struct quantity sizes[] = {
    {"64", 64},  {"64K", 64}, {"16M", 16384}, {"1GiB", 1048576}, {"1.5mb", 1536},
    {"0.1k", 1}, {"0", 0},    {"M", 0},       {"1T", 0},         {"-4K", 0}};

START_TEST(size_in_kilobytes)
{
    gint64 units = 0;

    ck_assert_int_eq(parse_size(sizes[_i].text, 1024, &units, NULL), sizes[_i].units != 0);
    ck_assert_int_eq(units, sizes[_i].units);
}
END_TEST

static const struct probesd_option *const options[] = {
    PROBESD_OPTION("is_on", PROBESD_BOOL, .default_value = "true"),
    PROBESD_OPTION("poll_ms", PROBESD_INT, .min = 1, .max = 10000, .default_value = "7"),
    PROBESD_OPTION("total", PROBESD_INT, .flags = 0),
    PROBESD_OPTION("ratio", PROBESD_DOUBLE, .default_value = "0.5"),
    PROBESD_OPTION("names", PROBESD_STRING, .flags = PROBESD_REPEATED),
    PROBESD_OPTION("mode", PROBESD_ENUM, .default_value = "SLOW",
                   .choices = PROBESD_CHOICES({"FAST", 1}, {"SLOW", 5})),
    PROBESD_OPTION("rules", PROBESD_OBJECT, .flags = PROBESD_REPEATED,
                   .members = PROBESD_OPTIONS(
                       PROBESD_OPTION("match_text", PROBESD_STRING, .flags = PROBESD_REQUIRED))),
    PROBESD_OPTION("secret", PROBESD_BOOL, .flags = PROBESD_ROOT_ONLY),
    PROBESD_OPTION("paths", PROBESD_STRING, .flags = PROBESD_ROOT_ONLY | PROBESD_REPEATED),
    PROBESD_OPTION("legacy", PROBESD_ENUM, .flags = PROBESD_UNSUPPORTED, .help = "use mode",
                   .choices = PROBESD_CHOICES({"UNSET", 0}, {"OLD", 1})),
    NULL,
};

static json_t *validate(const char *text, bool is_root, GError **error)
{
    g_autoptr(GString) place = g_string_new(NULL);
    g_autoptr(json_t) given = parse(text);

    return validate_object(&(struct validation){place, is_root, error}, given, options);
}

static const char *const spellings[][2] = {
    {"{}", "{}"},
    {"{'isOn': 'false', 'pollMs': '20'}", "{'is_on': false, 'poll_ms': 20}"},
    {"{'poll_ms': 5e3}", "{'poll_ms': 5000}"},
    {"{'total': '9223372036854775807'}", "{'total': 9223372036854775807}"},
    {"{'ratio': '1.5'}", "{'ratio': 1.5}"},
    {"{'ratio': 2}", "{'ratio': 2.0}"},
    {"{'mode': 1}", "{'mode': 'FAST'}"},
    {"{'rules': [{'matchText': 'a'}]}", "{'rules': [{'match_text': 'a'}]}"},
    {"{'poll_ms': null, 'legacy': 0}", "{}"},
    {"{'mode': ' fast', 'is_on': 'True'}", "{'mode': 'FAST', 'is_on': true}"},
    {"{'names': 'a'}", "{'names': ['a']}"},
    {"{'legacy': 'UNSET'}", "{}"},
    {"{'legacy': '0'}", "{}"},
    {"{'legacy': {}}", "{}"},
    {"{'secret': false}", "{'secret': false}"},
};

START_TEST(each_spelling_becomes_the_plain_one)
{
    g_autoptr(json_t) clean = validate(spellings[_i][0], false, NULL);

    assert_json(clean, spellings[_i][1]);
}
END_TEST

static const char *const refusals[][2] = {
    {"[]", "expected an object"},
    {"{'pol_ms': 1}", "unknown key \"pol_ms\"; did you mean \"poll_ms\"?"},
    {"{'zzzzzzzzzz': 1}", "--list-plugins"},
    {"{'is_on': 1}", "is_on: expected true or false, not 1"},
    {"{'poll_ms': 0}", "poll_ms: 0 is outside the range 1 to 10000"},
    {"{'poll_ms': 10001}", "outside the range"},
    {"{'poll_ms': 1.5}", "expected a whole number"},
    {"{'poll_ms': '5ms'}", "expected a whole number"},
    {"{'total': '9223372036854775808'}", "expected a whole number"},
    {"{'ratio': 'nan'}", "expected a number"},
    {"{'poll_ms': [1, 2]}", "poll_ms[1]: this key takes one value only"},
    {"{'paths': ''}", "paths: only root"},
    {"{'legacy': 'OLD'}", "legacy: not supported"},
    {"{'mode': 'neither one'}", "it takes FAST or SLOW"},
    {"{'names': ['a', 2]}", "names[1]: expected a string"},
    {"{'mode': 'FASY'}", "did you mean \"FAST\"?"},
    {"{'mode': 2}", "mode: expected"},
    {"{'rules': [{'match_text': 'a'}, {}]}", "rules[1]: \"match_text\" is missing"},
    {"{'poll_ms': 1, 'pollMs': 2}", "given twice"},
    {"{'secret': true}", "secret: only root"},
    {"{'legacy': 1}", "legacy: not supported: use mode"},
};

START_TEST(a_refusal_says_where_and_why)
{
    g_autoptr(GError) error = NULL;

    ck_assert_ptr_null(validate(refusals[_i][0], false, &error));
    ck_assert_int_eq(error->code, EINVAL);
    assert_contains(error->message, refusals[_i][1]);
}
END_TEST

START_TEST(values_have_defaults_and_know_what_was_set)
{
    g_autoptr(json_t) clean = validate("{'names': ['a', 'b'], 'secret': true}", true, NULL);
    const struct probesd_value *values = values_new(clean, options);
    g_autoptr(GString) names = g_string_new(NULL);

    PROBESD_FOR_EACH (name, values, "names")
        g_string_append(names, name->string);
    ck_assert_str_eq(names->str, "ab");
    ck_assert(probesd_get_bool(values, "secret") && probesd_get(values, "secret")->is_set);
    ck_assert(probesd_get_bool(values, "is_on") && !probesd_get(values, "is_on")->is_set);
    ck_assert_int_eq(probesd_get_int(values, "poll_ms"), 7);
    ck_assert_int_eq(probesd_get_int(values, "mode"), 5);
    ck_assert_double_eq(probesd_get(values, "ratio")->real, 0.5);
    ck_assert_str_eq(probesd_get_string(values, "undeclared"), "");
    values_free(values);
}
END_TEST

static const struct probesd_option *const bad_declarations[] = {
    PROBESD_OPTION(NULL, PROBESD_INT, .flags = 0),
    PROBESD_OPTION("a", 99, .flags = 0),
    PROBESD_OPTION("a", PROBESD_ENUM, .flags = 0),
    PROBESD_OPTION("a", PROBESD_INT, .default_value = "many"),
    PROBESD_OPTION("a", PROBESD_INT, .max = 5, .default_value = "6"),
    PROBESD_OPTION("a", PROBESD_OBJECT, .members = bad_declarations),
};

START_TEST(a_bad_declaration_is_refused)
{
    ck_assert(validate_declarations(options, NULL));
    ck_assert(!validate_declarations(PROBESD_OPTIONS(bad_declarations[_i]), NULL));
}
END_TEST

static const char *const merges[][3] = {
    {"{'a': 1, 'b': 1}", "{'b': 2, 'c': 2}", "{'a': 1, 'b': 2, 'c': 2}"},
    {"{'o': {'a': 1}}", "{'o': {'b': 2}}", "{'o': {'a': 1, 'b': 2}}"},
    {"{'l': ['a', 'b']}", "{'l': ['b', 'c']}", "{'l': ['a', 'b', 'c']}"},
    {"{'data_sources': [{'config': {'name': 'x', 'l': [1]}}]}",
     "{'data_sources': [{'config': {'name': 'y'}}, {'config': {'name': 'x', 'l': [2]}}]}",
     "{'data_sources': [{'config': {'name': 'x', 'l': [1, 2]}}, {'config': {'name': 'y'}}]}"},
    {"{'data_sources': []}",
     "{'data_sources': [{'config': {'name': 'x'}}, {'config': {'name': 'x'}}]}",
     "{'data_sources': [{'config': {'name': 'x'}}, {'config': {'name': 'x'}}]}"},
};

START_TEST(merging)
{
    g_autoptr(json_t) session = parse(merges[_i][0]);
    g_autoptr(json_t) addition = parse(merges[_i][1]);

    merge_sessions(session, addition);
    assert_json(session, merges[_i][2]);
    assert_json(addition, merges[_i][1]);
}
END_TEST

START_TEST(only_a_close_name_is_suggested)
{
    static const char *const names[] = {"linux.ftrace", "sched_switch", "sched_waking"};

    ck_assert_pstr_eq(nearest_name("sched_swich", names, 3), "sched_switch");
    ck_assert_pstr_eq(nearest_name("SCHED_WAKING", names, 3), "sched_waking");
    ck_assert_pstr_eq(nearest_name("ftrace", names, 3), "linux.ftrace");
    ck_assert_ptr_null(nearest_name("battery", names, 3));
    ck_assert_ptr_null(nearest_name("", names, 3));
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "configuration");

    ADD_TABLE_TEST(tests, duration_in_milliseconds, durations);
    ADD_TABLE_TEST(tests, size_in_kilobytes, sizes);
    ADD_TABLE_TEST(tests, each_spelling_becomes_the_plain_one, spellings);
    ADD_TABLE_TEST(tests, a_refusal_says_where_and_why, refusals);
    tcase_add_test(tests, values_have_defaults_and_know_what_was_set);
    ADD_TABLE_TEST(tests, a_bad_declaration_is_refused, bad_declarations);
    ADD_TABLE_TEST(tests, merging, merges);
    tcase_add_test(tests, only_a_close_name_is_suggested);
}

/* The decoder against all that this kernel has. */
#include "formats/format.h"
#include "live/recording.h"
#include "live/suite.h"
#include "support/differential.h"
#include "tracefs/catalog.h"
#include "tracefs/files.h"

#include <fcntl.h>
#include <unistd.h>

static guint count_field_lines(const char *text)
{
    guint count = 0;

    while ((text = strstr(text + 1, "\n\tfield:")))
        count++;
    return count;
}

static void assert_format_is_whole(const char *event)
{
    g_autofree char *path = g_build_filename("events", event, "format", NULL);
    g_autofree char *text = kernel_read(path);
    g_autoptr(GError) error = NULL;
    struct format *format = format_parse("group", text, &error);

    ck_assert_msg(format, "%s: %s", event, error->message);
    ck_assert_msg(format->common_fields->len + format->fields->len == count_field_lines(text),
                  "%s lost a field", event);
    format_free(format);
}

START_TEST(every_format_file_parses)
{
    const int tracefs = directory_open(AT_FDCWD, TRACEFS);
    g_autoptr(GPtrArray) events = catalog_of_snapshot(tracefs);

    ck_assert_uint_gt(events->len, 100);
    for (guint i = 0; i < events->len; i++)
        assert_format_is_whole(events->pdata[i]);
    close(tracefs);
}

START_TEST(every_event_can_be_recorded_at_once)
{
    g_autoptr(Run) run =
        RUN_PROBESD("-o", OUTPUT, "-F", "-e", "*/*", "--", load_program(), "files", "3");

    assert_status(run, 0);
    ck_assert_str_eq(run->err, "");
    g_autoptr(Trace) trace = trace_load(OUTPUT);
    ck_assert_uint_gt(trace_count(trace, "sys_enter_mmap"), 0);
    ck_assert_uint_gt(trace_count(trace, "kmem_cache_alloc"), 0);
}

START_TEST(a_fresh_snapshot_matches_libtraceevent)
{
    g_autofree char *script = source_path("tests/guest/record-everything.sh");
    g_autoptr(Run) run = RUN_PROGRAM("sh", "-eu", script);

    assert_status(run, 0);
    ck_assert_uint_gt(assert_replay_matches_libtraceevent("snapshot"), 10000);
}

void add_format_tests(Suite *suite)
{
    TCase *tests = add_live_case(suite, "formats");

    tcase_add_test(tests, every_format_file_parses);
    if (!is_guest_or_skip("recording every event"))
        return;
    tcase_add_test(tests, every_event_can_be_recorded_at_once);
    tcase_add_test(tests, a_fresh_snapshot_matches_libtraceevent);
}

#include "live/ftrace/marks.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

enum {
    MAX_MARK_SIZE = 1000
};

uint64_t many_marks(void)
{
    return is_guest() ? 20000 : 200000;
}

int marker_open(const char *path)
{
    const int marker = open(path, O_WRONLY | O_CLOEXEC);

    ck_assert_msg(marker >= 0, "%s: %s", path, g_strerror(errno));
    return marker;
}

/* What runs for every mark has no ck_assert, since each one that passes costs a write. */
void write_mark(int marker, int cpu, uint64_t number, int size)
{
    char text[MAX_MARK_SIZE + 1];
    const int length = g_snprintf(text, sizeof text, "seq %d %-*" PRIu64, cpu,
                                  MAX(size - (int)sizeof "seq 0000", 0), number);

    if (write(marker, text, (size_t)length) != length)
        ck_abort_msg("cannot write mark %" PRIu64 ": %s", number, g_strerror(errno));
}

void tally_event(const struct trace_event *event, void *data)
{
    static const char prefix[] = "I|0|seq ";
    struct mark_tally *tally = data;
    const struct trace_field *text = trace_event_field(event, "buf");
    char start[64] = "";
    char *end;

    if (text && event_is(event, "print"))
        memcpy(start, text->text, MIN(text->size, sizeof start - 1));
    if (!g_str_has_prefix(start, prefix))
        return;
    const uint64_t cpu = g_ascii_strtoull(start + strlen(prefix), &end, 10);
    const uint64_t number = g_ascii_strtoull(end, NULL, 10);
    if (cpu != event->cpu || number < tally->next[cpu])
        ck_abort_msg("\"%s\" is out of place on CPU %" PRIu32, start, event->cpu);
    tally->next[cpu] = number + 1;
    tally->kept++;
}

void tally_trace(const Trace *trace, struct mark_tally *tally)
{
    *tally = (struct mark_tally){0};
    FOR_EACH_EVENT (event, trace, "print")
        tally_event(event, tally);
}

void assert_all_marks(const Trace *trace, uint64_t count)
{
    struct mark_tally tally;

    tally_trace(trace, &tally);
    for (guint i = 0; i < usable_cpu_count(); i++)
        ck_assert_uint_eq(tally.next[usable_cpu(i)], count);
    ck_assert_uint_eq(tally.kept, count * usable_cpu_count());
}

uint64_t assert_balance(const Run *run, uint64_t written)
{
    g_autoptr(Trace) trace = trace_load(OUTPUT);
    const uint64_t lost = trace_lost(trace, NULL);
    struct mark_tally tally;

    tally_trace(trace, &tally);
    ck_assert_uint_eq(tally.kept + lost, written);
    ck_assert_uint_eq(sum_matches(run->err, "lost ([0-9]+) events on CPU"), lost);
    /* An output that is full to the end has no room for a bundle to carry the flag. */
    if (!trace_lost(trace, "output buffer"))
        ck_assert_int_eq(trace->bundles_after_loss > 0, lost > 0);
    return lost;
}

uint64_t sum_matches(const char *text, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    uint64_t sum = 0;

    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *number = g_match_info_fetch(match, 1);

        sum += g_ascii_strtoull(number, NULL, 10);
    }
    return sum;
}

uint64_t count_streamed_pages(const char *messages)
{
    return sum_matches(messages, "([0-9]+) pages streamed");
}

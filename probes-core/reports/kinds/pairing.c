#include "reports/kinds/pairing.h"

static void show_gap(void *pairs, const struct trace_record *record)
{
    pairs_note(pairs, record);
}

static void free_pairs(void *pairs)
{
    pairs_free(pairs);
}

struct pairs *report_pairs(struct report *report, size_t size, enum pair_scope scope)
{
    struct pairs *pairs = pairs_new(size, scope);

    analysis_on_gaps(report->analysis, show_gap, pairs);
    analysis_on_release(report->analysis, free_pairs, pairs);
    return pairs;
}

void note_dropped(struct report *report, uint64_t count, const char *things)
{
    if (count)
        report_note(report, "Left out, because events were lost during them: %" PRIu64 " %s.",
                    count, things);
}

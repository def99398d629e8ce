/* Prints "EVENTS LOST" for a trace of ours or of Perfetto's. */
#include "reader/loss.h"
#include "reader/trace_reader.h"

#include <inttypes.h>

enum {
    PHASE_START = 1
};

struct tally {
    struct loss_finder finder;
    uint64_t marked;
    uint64_t overrun_at_start;
    uint64_t overrun_at_end;
};

static void tally_packet(const Pftrace__Packet *packet, void *data)
{
    struct tally *tally = data;
    const Pftrace__FtraceStats *stats = packet->ftrace_stats;
    struct trace_loss loss;
    uint64_t overrun = 0;

    if (trace_find_loss(&tally->finder, packet, &loss))
        tally->marked += loss.count;
    if (!stats)
        return;
    for (size_t i = 0; i < stats->n_cpu_stats; i++)
        overrun += stats->cpu_stats[i]->overrun;
    *(stats->phase == PHASE_START ? &tally->overrun_at_start : &tally->overrun_at_end) = overrun;
}

/* The reader counts events only when someone wants them decoded. */
static void accept_event(const struct trace_event *event G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
}

static uint64_t lost(const struct tally *tally)
{
    return tally->finder.has_track
               ? tally->marked
               : tally->overrun_at_end - MIN(tally->overrun_at_start, tally->overrun_at_end);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    struct tally tally = {0};
    struct trace_summary summary;

    if (argc != 2) {
        fputs("usage: count-events TRACE\n", stderr);
        return EXIT_FAILURE;
    }
    if (!trace_read(argv[1], &(struct trace_visitor){tally_packet, accept_event, &tally}, &summary,
                    &error)) {
        fprintf(stderr, "count-events: %s\n", error->message);
        return EXIT_FAILURE;
    }
    printf("%" PRIu64 " %" PRIu64 "\n", summary.event_count, lost(&tally));
    if (!summary.is_cut && !summary.unreadable_packets && !summary.unreadable_events)
        return EXIT_SUCCESS;
    fprintf(stderr, "count-events: %" PRIu64 " packets and %" PRIu64 " events are unreadable%s\n",
            summary.unreadable_packets, summary.unreadable_events,
            summary.is_cut ? ", and the trace is cut" : "");
    return EXIT_FAILURE;
}

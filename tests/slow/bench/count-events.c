/* Prints "EVENTS LOST" for a trace of ours or of Perfetto's. */
#include "reader/reader.h"

#include <inttypes.h>
#include <stdio.h>

static bool count(Reader *reader, GError **error)
{
    const GArray *untimed = reader_facts(reader)->untimed_losses;
    uint64_t events = 0;
    uint64_t lost = 0;

    for (const struct trace_record *record; (record = reader_next(reader, error));) {
        events += record->kind == RECORD_EVENT && reader_decode(reader);
        lost += record->kind == RECORD_LOSS ? record->loss.count : 0;
    }
    for (guint i = 0; i < untimed->len; i++)
        lost += g_array_index(untimed, struct trace_loss, i).count;
    printf("%" PRIu64 " %" PRIu64 "\n", events, lost);
    return !*error;
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;

    if (argc != 2) {
        fputs("usage: count-events TRACE\n", stderr);
        return EXIT_FAILURE;
    }
    g_autoptr(Reader) reader = reader_open(argv[1], &error);
    if (!reader || !count(reader, &error)) {
        fprintf(stderr, "count-events: %s\n", error->message);
        return EXIT_FAILURE;
    }
    const struct reading_status *status = reader_status(reader);
    const bool is_whole = !status->is_cut && !status->is_damaged;
    if (is_whole && !status->unreadable_packets && !status->unreadable_events)
        return EXIT_SUCCESS;
    fprintf(stderr, "count-events: %" PRIu64 " packets and %" PRIu64 " events are unreadable%s\n",
            status->unreadable_packets, status->unreadable_events,
            is_whole ? "" : ", and the trace is cut or damaged");
    return EXIT_FAILURE;
}

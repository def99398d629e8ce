#include "reports/faults.h"

#include "lib/error.h"
#include "lib/log.h"

#include <inttypes.h>

bool report_faults(const Reader *reader, GError **error)
{
    const struct reading_status *status = reader_status(reader);
    const char *name = reader_name(reader);

    if (status->is_cut)
        log_message("%s is cut in the middle of a packet; its first %" PRIu64 " bytes were read",
                    name, status->size);
    if (status->sdk_events)
        log_message("left out %" PRIu64 " track events in the form of Perfetto's SDK",
                    status->sdk_events);
    if (status->misordered_records)
        log_message("%" PRIu64 " events are out of order, because %s", status->misordered_records,
                    status->is_late ? "the stream brought them too late; read it from a file"
                                    : "time goes back within a CPU");
    if (status->is_damaged)
        return fail(error, EIO,
                    "%s is damaged after %" PRIu64 " bytes, or has a packet over %d MiB there; the "
                    "rest was not read",
                    name, status->size, MAX_PACKET_SIZE >> 20);
    return (!status->unreadable_packets && !status->unreadable_events) ||
           fail(error, EIO, "%" PRIu64 " packets and %" PRIu64 " events of %s cannot be read",
                status->unreadable_packets, status->unreadable_events, name);
}

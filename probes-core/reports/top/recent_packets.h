/* The last seconds of a stream, which can be saved as a trace. Of older packets it keeps what later
 * ones rely on: descriptions, names and interned data. */
#ifndef PROBESD_REPORTS_TOP_RECENT_PACKETS_H
#define PROBESD_REPORTS_TOP_RECENT_PACKETS_H

#include "reader/wire.h"

#include <glib.h>

enum {
    RECENT_SECONDS = 10
};

struct recent_packets;

struct recent_packets *recent_packets_new(void);
void recent_packets_free(struct recent_packets *recent);

/* For reader_input.on_packet. */
bool recent_packets_add(void *recent, struct wire packet);

/* Writes a new file in the current directory, and returns its name. */
char *recent_packets_save(const struct recent_packets *recent, GError **error);

#endif

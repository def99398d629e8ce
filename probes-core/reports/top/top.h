/* probesctl top: the reports' tables on a full screen, for each second of a stream or for the whole
 * of a file. */
#ifndef PROBESD_REPORTS_TOP_TOP_H
#define PROBESD_REPORTS_TOP_TOP_H

#include "reports/table.h"
#include "reports/top/recent_packets.h"

/* `recent` is what the reader of a stream feeds, and NULL for a file. Returns when the user quits,
 * a signal comes or a live stream ends. */
bool show_top(Reader *reader, struct filter *filter, enum grouping grouping,
              const struct recent_packets *recent, GError **error);

#endif

#ifndef PROBESD_REPORTS_FAULTS_H
#define PROBESD_REPORTS_FAULTS_H

#include "reader/reader.h"

/* Warns of what a reader has left out or could not order, and fails if the trace is damaged. A cut
 * is no failure, since a recording that is killed or still going on has one. */
bool report_faults(const Reader *reader, GError **error);

#endif

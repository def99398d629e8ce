/* An answer as text and as JSON. */
#ifndef PROBESD_REPORTS_WHY_WHY_VIEWS_H
#define PROBESD_REPORTS_WHY_WHY_VIEWS_H

#include "reports/why/why.h"

#include <jansson.h>

json_t *why_as_json(const Why *why);
char *why_as_text(const Why *why);

#endif

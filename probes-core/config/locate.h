/* Finds in a configuration's text what a refusal speaks of. It goes by the message alone, as that
 * is all that comes back from the daemon. */
#ifndef PROBESD_CONFIG_LOCATE_H
#define PROBESD_CONFIG_LOCATE_H

#include <glib.h>

/* `text` is well formed, in either form, and `refusal` is a message of validate_object's. Returns
 * the nearest place, or NULL if the message names none. */
const char *locate_refusal(const GString *text, const char *refusal);
/* For "SOURCE: ... "VALUE" ...", which is how a source refuses what this machine lacks. Returns
 * the place of that value, or NULL unless the text has it exactly once. */
const char *locate_refused_value(const GString *text, const char *refusal);

#endif

/* Names for what probesd makes in tracefs, and proof that their maker is alive.
 *
 * A name encodes an offset, at which its maker holds a lock on tracefs's root directory. There is
 * one such directory for the whole machine, so this works across pid and mount namespaces, and the
 * kernel drops the lock however the maker dies. */
#ifndef PROBESD_FTRACE_TRACEFS_CLAIM_H
#define PROBESD_FTRACE_TRACEFS_CLAIM_H

#include "lib/error.h"

struct claim {
    int tracefs;   /* the claim's own descriptor */
    char name[32]; /* fit for an instance and for a group of probes */
};

struct claim *claim_new(int tracefs, GError **error);
void claim_free(struct claim *claim);

/* Whether `name` was claimed by a probesd that no longer runs. */
bool claim_is_abandoned(int tracefs, const char *name);
/* Whether a name begins as those of all claims do. */
bool claim_has_prefix(const char *name);

#endif

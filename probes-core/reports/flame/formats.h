/* The forms of a profile. With a `before`, each shows the difference from that. */
#ifndef PROBESD_REPORTS_FLAME_FORMATS_H
#define PROBESD_REPORTS_FLAME_FORMATS_H

#include "reports/flame/profile.h"

/* `before` may be NULL. */
typedef GString *profile_format_fn(const Profile *profile, const Profile *before);

/* An interactive flame graph. */
profile_format_fn profile_as_svg;
/* "thread;root;leaf VALUE" in samples, or off the CPU in microseconds. A difference has the value
 * before, and then the value after. */
profile_format_fn profile_as_folded;
/* With gzip. A difference has the samples of `before` as negative ones. */
profile_format_fn profile_as_pprof;

#endif

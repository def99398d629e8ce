/* The name of a probe's event, by which filters and stacks refer to it. */
#ifndef PROBESD_LIB_PROBE_NAME_H
#define PROBESD_LIB_PROBE_NAME_H

#include <glib.h>
#include <stdbool.h>

/* The kernel takes only short C identifiers. */
static inline char *probe_event_name(const char *function, bool is_at_return)
{
    enum {
        MAX_STEM_LENGTH = 48
    };
    g_autofree char *stem = g_strcanon(g_strndup(function, MAX_STEM_LENGTH),
                                       G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');

    return g_strconcat(g_ascii_isdigit(*stem) ? "at_" : "", stem, is_at_return ? "_return" : "",
                       NULL);
}

#endif

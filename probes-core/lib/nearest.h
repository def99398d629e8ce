#ifndef PROBESD_LIB_NEAREST_H
#define PROBESD_LIB_NEAREST_H

#include <glib.h>
#include <stdbool.h>

/* Whatever its case, and the spaces around it. `text` may be NULL. */
bool spells_name(const char *text, const char *name);

/* The candidate that `name` is most likely a misspelling of, or NULL if none is close. */
const char *nearest_name(const char *name, const char *const *candidates, size_t count);

/* "; did you mean ...?", or `otherwise` after a semicolon. The caller frees it. */
char *suggest_name(const char *name, const GPtrArray *candidates, const char *otherwise);

#endif

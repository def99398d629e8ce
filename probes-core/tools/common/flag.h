/* Command lines, parsed and explained from tables of flags. Order counts, as -f applies to the -e
 * before it. */
#ifndef PROBESD_TOOLS_COMMON_FLAG_H
#define PROBESD_TOOLS_COMMON_FLAG_H

#include "config/json_file.h"

#include <stdbool.h>

struct flag;

typedef bool flag_fn(void *target, const struct flag *flag, const char *argument, GError **error);

/* A table ends with a NULL name. */
struct flag {
    const char *name;
    char letter; /* or 0 */
    const char
        *argument; /* its name in the help; NULL if there is none, "[...]" if it is optional */
    flag_fn *take;
    const char *key;  /* for `take` to use */
    const char *help; /* NULL for a flag that the usage lines explain */
};

struct flag_group {
    const struct flag *flags;
    void *target;
};

/* Takes the flags from argv[1] on, and adds other words to `operands`, or refuses them if that is
 * NULL. Sets `command` to what follows "--", or to NULL. */
bool flags_parse(const struct flag_group *groups, size_t count, char **argv, GPtrArray *operands,
                 char ***command, GError **error);
void flags_explain(const struct flag *flags);
/* Only the flags with these long names, a list that ends with NULL. */
void flags_explain_some(const struct flag *flags, const char *const *names);

/* These take `value`, which is NULL if it could not be made from text that is not UTF-8. */
bool config_set(json_t *object, const char *key, json_t *value, GError **error);
bool config_append(json_t *object, const char *key, json_t *value, GError **error);

#endif

/* Checks JSON against declared options, in every spelling that protobuf's JSON mapping allows. */
#ifndef PROBESD_CONFIG_VALIDATE_H
#define PROBESD_CONFIG_VALIDATE_H

#include "config/json_file.h"

#include <probesd/options.h>

typedef const struct probesd_option *const *option_list;

struct validation {
    GString *place; /* the path of keys to the value in hand, for messages */
    bool is_root;
    GError **error;
};

/* A refusal reads "PATH: REASON", or "REASON" at the top. One kind of reason begins with this, and
 * locate_refusal relies on both. */
#define UNKNOWN_KEY "unknown key \""

/* Returns the object with snake_case keys and plainly typed values, or NULL. An object option that
 * declares no members is passed through. */
json_t *validate_object(struct validation *validation, json_t *object, option_list options);

/* A key's other spelling, which drops each underscore and raises the character after it. */
char *camel_case(const char *name);
bool is_camel_case_of(const char *key, const char *name);

/* Returns the option's default as a validated value, or NULL if it has none that is valid. */
json_t *option_default(const struct probesd_option *option);

/* Checks a plugin's declarations, so that everything else can rely on them. */
bool validate_declarations(option_list options, GError **error);

#endif

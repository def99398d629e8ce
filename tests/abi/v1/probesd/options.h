/* Declaring a plugin's options and reading their values. */
#ifndef PROBESD_OPTIONS_H
#define PROBESD_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum probesd_type {
    PROBESD_BOOL = 1,
    PROBESD_INT = 2,
    PROBESD_DOUBLE = 3,
    PROBESD_STRING = 4,
    PROBESD_ENUM = 5,
    PROBESD_OBJECT = 6
};

enum probesd_option_flag {
    PROBESD_REPEATED = 1 << 0,
    PROBESD_REQUIRED = 1 << 1,
    /* Refused when the session's owner is not root. */
    PROBESD_ROOT_ONLY = 1 << 2,
    /* A known key that is refused unless it is false, 0 or empty; `help` is the reason. */
    PROBESD_UNSUPPORTED = 1 << 3
};

/* One value of a PROBESD_ENUM. A list ends with a NULL name. This struct never grows. */
struct probesd_choice {
    const char *name;
    int64_t number;
};

struct probesd_option {
    uint32_t size; /* sizeof(struct probesd_option) */
    uint16_t type; /* enum probesd_type */
    uint16_t flags;
    const char *name; /* snake_case; users may also write it in lowerCamelCase */
    const char *help;
    const char *default_value;            /* as a user would type it; NULL is 0, false or "" */
    const struct probesd_choice *choices; /* PROBESD_ENUM */
    const struct probesd_option *const *members; /* PROBESD_OBJECT; ends with NULL */
    int64_t min, max;                            /* PROBESD_INT; both 0 for no limit */
};

/* Declarations at file scope, in C:
 *
 *   .options = PROBESD_OPTIONS(PROBESD_OPTION("count", PROBESD_INT, .help = "How many"))
 */
#define PROBESD_OPTION(option_name, option_type, ...)                      \
    (&(const struct probesd_option){.size = sizeof(struct probesd_option), \
                                    .type = (option_type),                 \
                                    .name = (option_name),                 \
                                    __VA_ARGS__})
#define PROBESD_OPTIONS(...) ((const struct probesd_option *const[]){__VA_ARGS__, NULL})
#define PROBESD_CHOICES(...) ((const struct probesd_choice[]){__VA_ARGS__, {NULL, 0}})

/* A validated value, with defaults filled in. It is read-only and lives until destroy returns. */
struct probesd_value {
    uint32_t size;
    uint32_t is_set; /* 0 where the user left it out */
    int64_t integer; /* PROBESD_BOOL, PROBESD_INT, PROBESD_ENUM */
    double real;     /* PROBESD_DOUBLE */
    const char *name;
    const char *string; /* PROBESD_STRING, or an enum's name; never NULL */
    size_t count;
    const struct probesd_value *const *items; /* an object's members or a list's elements */
};

/* Returns the member called `name`. An undeclared name reads as unset and empty. */
static inline const struct probesd_value *probesd_get(const struct probesd_value *object,
                                                      const char *name)
{
    static const struct probesd_value *const no_items[] = {NULL};
    static const struct probesd_value unset = {
        sizeof(struct probesd_value), 0, 0, 0, "", "", 0, no_items};

    for (size_t i = 0; i < object->count; i++)
        if (strcmp(object->items[i]->name, name) == 0)
            return object->items[i];
    return &unset;
}

static inline bool probesd_get_bool(const struct probesd_value *object, const char *name)
{
    return probesd_get(object, name)->integer != 0;
}

static inline int64_t probesd_get_int(const struct probesd_value *object, const char *name)
{
    return probesd_get(object, name)->integer;
}

static inline const char *probesd_get_string(const struct probesd_value *object, const char *name)
{
    return probesd_get(object, name)->string;
}

/* Runs the next statement with `item` set to each element of a repeated option. */
#define PROBESD_FOR_EACH(item, object, name)                                              \
    for (const struct probesd_value *const *item##_at = probesd_get(object, name)->items, \
                                           *(item) = *item##_at;                          \
         (item); (item) = *++item##_at)

#endif

/* The flags that describe a session. They are shorthand for JSON, and this is the only part of the
 * core that knows data sources by name. */
#ifndef PROBESD_COMMANDS_SESSION_FLAGS_H
#define PROBESD_COMMANDS_SESSION_FLAGS_H

#include "config/json_file.h"

#include <getopt.h>
#include <stdbool.h>

struct session_flags {
    GPtrArray *files; /* of -c and --preset, in order */
    json_t *session;  /* what the other flags say of the session, */
    json_t *ftrace;   /* and of its ftrace_config */
    json_t *last_events;
    bool names_events;
    bool dry_run;
    bool print_config;
    char **command; /* or NULL */
};

/* Takes a flag of the calling command's own. */
typedef bool own_flag_fn(void *data, int flag, const char *argument, GError **error);

/* Own flags use values below FIRST_SESSION_FLAG. Call session_flags_clear whatever this returns. */
bool session_flags_parse(struct session_flags *flags, int argc, char **argv,
                         const struct option *own_flags, own_flag_fn *take_own_flag, void *data,
                         GError **error);
void session_flags_clear(struct session_flags *flags);

/* Returns a configuration's canonical spelling, or NULL. */
typedef json_t *canonicalize_fn(void *data, json_t *config, GError **error);

/* Merges the files and the flags into one configuration. */
json_t *session_flags_to_json(const struct session_flags *flags, canonicalize_fn *canonicalize,
                              void *data, GError **error);

#define FIRST_OWN_FLAG 0x100
#define FIRST_SESSION_FLAG 0x200

extern const char session_flags_help[];

#endif

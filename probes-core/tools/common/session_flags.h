/* The flags that describe a session. They are shorthand for JSON. */
#ifndef PROBESD_TOOLS_COMMON_SESSION_FLAGS_H
#define PROBESD_TOOLS_COMMON_SESSION_FLAGS_H

#include "config/config_file.h"
#include "tools/common/ftrace_flags.h"

struct session_flags {
    GPtrArray *files; /* a ConfigFile for each -c and preset, in order */
    json_t *session;  /* what the other flags say of the session itself */
    struct ftrace_flags ftrace;
    json_t *perf; /* a perf_event_config */
    bool force;
    const char *user;   /* or NULL */
    const char *viewer; /* the command of probesctl that shows the events, or NULL */
    bool dry_run;
    bool print_config;
    char **command; /* or NULL */
};

/* `own` are the calling command's flags. Call session_flags_clear whatever this returns. */
bool session_flags_parse(struct session_flags *flags, char **argv, struct flag_group own,
                         GError **error);
void session_flags_clear(struct session_flags *flags);
bool session_flags_are_given(const struct session_flags *flags);
bool session_flags_want_top(const struct session_flags *flags);
void session_flags_explain(void);
/* Only the dozen that most recordings need. */
void session_flags_explain_common(void);

/* Merges the files and the flags into one configuration. */
json_t *session_flags_to_json(const struct session_flags *flags, canonicalize_fn *canonicalize,
                              void *data, GError **error);
/* If a source has refused a value that one of the files has, adds its place to `error`. */
void session_flags_locate(const struct session_flags *flags, GError **error);

#endif

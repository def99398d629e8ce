/* One session, from start to finish, with no daemon. */
#ifndef PROBESD_TOOLS_COMMON_RECORD_H
#define PROBESD_TOOLS_COMMON_RECORD_H

#include "host/session.h"
#include "output/trace_file.h"

struct record_request {
    const struct plan *plan;
    char *const *command; /* or NULL */
    bool dry_run;
    bool verbose;
};

/* Returns the exit status, and sets `error` if the session did not start. */
int record(const struct record_request *request, GError **error);

/* A session_owner.message for the terminal; `verbose` points to a bool. */
void print_message(void *verbose, enum probesd_log_level level, const char *text);
void print_config(const json_t *config);

#endif

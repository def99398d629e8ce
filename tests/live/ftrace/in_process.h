/* Sessions inside the test, with the staged plugins, for what one command line cannot reach. */
#ifndef PROBESD_TESTS_LIVE_IN_PROCESS_H
#define PROBESD_TESTS_LIVE_IN_PROCESS_H

#include "host/session.h"
#include "live/ftrace/recording.h"

struct recorder {
    struct session_config *config;
    struct session *session;
    char *path;
    int output;
    GString *messages; /* the verbose ones too */
    bool has_ended;
    enum status status;
};

/* Makes a plugin of the test's own known to later sessions. */
void recorder_add_plugin(const struct probesd_plugin *entry);

/* The arguments are those of session_json. */
struct recorder *recorder_start(const char *session_keys, const char *ftrace_keys);
struct recorder *recorder_start_json(const char *json);
/* Returns the size of the output when the flush was acknowledged. */
uint64_t recorder_flush(struct recorder *recorder);
/* Fails the test on any loss. */
Trace *recorder_stop(struct recorder *recorder);
void recorder_free(struct recorder *recorder);

#endif

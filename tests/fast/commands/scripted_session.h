/* Sessions of the test plugins, which need no privilege. JSON is written with ' for ". */
#ifndef PROBESD_TESTS_SCRIPTED_SESSION_H
#define PROBESD_TESTS_SCRIPTED_SESSION_H

#include "support/test.h"

#define OUTPUT "out.pftrace"
#define SCRIPTED(options) "{'config': {'name': 'test.scripted'" options "}}"
#define ENDLESS SCRIPTED(", 'finish_after_flushes': -1")
#define SESSION_FLAGS "--plugin-dir", "plugins", "-c", "session.json"

/* Copies a test plugin to `path`. */
void install_plugin(const char *name, const char *path);
/* Installs the scripted plugin and writes session.json. `keys` is empty or ends with a comma. */
void write_session(const char *keys, const char *sources);
/* Writes the session and runs it, to OUTPUT. */
Run *run_session(const char *keys, const char *sources);
/* Compares the names of a track's events, with a space between each. */
void assert_steps(const char *path, const char *track, const char *steps);

#endif

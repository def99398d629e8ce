/* The staged plugins, for targets that go through their entry points. */
#ifndef PROBESD_TESTS_FUZZ_PLUGINS_H
#define PROBESD_TESTS_FUZZ_PLUGINS_H

#include "host/session_config.h"
#include "slow/fuzz/target.h"

const struct registry *staged_plugins(void);

/* A source with validated options, from a "config" object with ' for ". It lasts for good. */
struct source_config source_from_json(const char *source);

/* Drives a source through its lifecycle on a fake host, and checks what it wrote. `once_started`
 * is called between start and flush. */
void run_source(const struct source_config *config, void (*once_started)(FakeHost *, void *data),
                void *data);

#endif

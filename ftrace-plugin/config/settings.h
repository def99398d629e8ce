/* Turns a configuration into settings of the kernel. Users' text is checked here, so that none of
 * it can act as a command in a control file. */
#ifndef PROBESD_FTRACE_CONFIG_SETTINGS_H
#define PROBESD_FTRACE_CONFIG_SETTINGS_H

#include "config/threads.h"

#include <probesd/plugin.h>

/* Sets `chosen` if the configuration chooses CPUs. */
bool settings_choose_cpus(const struct probesd_value *config, int tracefs, GArray **chosen,
                          GError **error);
/* The clock, the sizes, the options and the CPUs, which every instance of a session has. */
bool settings_add_buffer(struct instance_spec *spec, struct probesd_source *source, int tracefs,
                         GError **error);
/* An event passes if it meets all the conditions that are added. */
bool settings_add_event_filter(struct instance_spec *spec, const char *event, const char *condition,
                               GError **error);
bool settings_add_function_graph(struct instance_spec *spec, struct probesd_source *source,
                                 const struct threads *threads, GError **error);

/* Fails, naming `what`, unless `text` is all letters, digits and characters of `others`. */
bool check_characters(const char *what, const char *text, const char *others, GError **error);

#endif

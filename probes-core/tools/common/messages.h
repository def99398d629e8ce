/* What both programs print of a session. */
#ifndef PROBESD_TOOLS_COMMON_MESSAGES_H
#define PROBESD_TOOLS_COMMON_MESSAGES_H

#include "config/json_file.h"

#include <probesd/host.h>

/* A session_owner.message for the terminal; `verbose` points to a bool. */
void print_message(void *verbose, enum probesd_log_level level, const char *text);
void print_config(const json_t *config);

#endif

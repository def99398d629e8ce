/* The user whom --user names. */
#ifndef PROBESD_TOOLS_COMMON_COMMAND_USER_H
#define PROBESD_TOOLS_COMMON_COMMAND_USER_H

#include "lib/error.h"

typedef struct command_user CommandUser;

/* By name or number. */
CommandUser *command_user_find(const char *name, GError **error);
void command_user_free(CommandUser *user);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CommandUser, command_user_free)

/* For a forked child: takes the user's ids, groups and environment. Sets errno on failure. */
bool command_user_become(const CommandUser *user);

#endif

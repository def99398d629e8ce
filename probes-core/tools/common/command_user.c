#include "tools/common/command_user.h"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

struct command_user {
    uid_t uid;
    gid_t gid;
    gid_t *groups;
    int group_count;
    char **environment;
};

/* Ours, less what says who we are and where our files go. */
static char **environment_of(const struct passwd *entry)
{
    static const char *const personal[] = {"SUDO_*", "MAIL=*", "XDG_*_HOME=*", "XDG_RUNTIME_DIR=*"};
    g_autofree char *runtime = g_strdup_printf("/run/user/%u", entry->pw_uid);
    GPtrArray *kept = g_ptr_array_new();

    for (char **setting = environ; *setting; setting++) {
        bool is_personal = false;

        for (size_t i = 0; i < G_N_ELEMENTS(personal); i++)
            is_personal |= g_pattern_match_simple(personal[i], *setting);
        if (!is_personal)
            g_ptr_array_add(kept, g_strdup(*setting));
    }
    g_ptr_array_add(kept, NULL);
    char **environment = (char **)g_ptr_array_free(kept, false);
    environment = g_environ_setenv(environment, "HOME", entry->pw_dir, true);
    environment = g_environ_setenv(environment, "USER", entry->pw_name, true);
    environment = g_environ_setenv(environment, "LOGNAME", entry->pw_name, true);
    environment = g_environ_setenv(environment, "SHELL",
                                   *entry->pw_shell ? entry->pw_shell : "/bin/sh", true);
    return g_file_test(runtime, G_FILE_TEST_IS_DIR)
               ? g_environ_setenv(environment, "XDG_RUNTIME_DIR", runtime, true)
               : environment;
}

CommandUser *command_user_find(const char *name, GError **error)
{
    const struct passwd *entry = getpwnam(name);
    guint64 number;

    if (!entry && g_ascii_string_to_unsigned(name, 10, 0, G_MAXUINT32 - 1, &number, NULL))
        entry = getpwuid((uid_t)number);
    if (!entry) {
        fail(error, EINVAL, "--user: there is no user \"%s\"", name);
        return NULL;
    }
    if (geteuid() != 0 && entry->pw_uid != geteuid()) {
        fail(error, EINVAL, "--user: only root can run a command as %s", name);
        return NULL;
    }
    g_autofree char *login = g_strdup(entry->pw_name);
    CommandUser *user = g_new(CommandUser, 1);
    *user = (CommandUser){
        .uid = entry->pw_uid, .gid = entry->pw_gid, .environment = environment_of(entry)};
    do
        user->groups = g_renew(gid_t, user->groups, (size_t)user->group_count + 1);
    while (getgrouplist(login, user->gid, user->groups, &user->group_count) < 0);
    return user;
}

void command_user_free(CommandUser *user)
{
    g_strfreev(user->environment);
    g_free(user->groups);
    g_free(user);
}

bool command_user_become(const CommandUser *user)
{
    environ = user->environment;
    return geteuid() != 0 || (setgroups((size_t)user->group_count, user->groups) == 0 &&
                              setgid(user->gid) == 0 && setuid(user->uid) == 0);
}

#include "reports/dump/call_scope.h"

#include "lib/syscall_events.h"

/* Returns the event's filter, which may be empty; or NULL if the event is not recorded. */
static const char *filter_of(const Pftrace__FtraceScope *scope, const char *prefix,
                             const char *name)
{
    g_autofree char *event = g_strconcat(prefix, name, NULL);

    for (size_t i = 0; i < scope->n_filters; i++)
        if (g_strcmp0(scope->filters[i]->event, event) == 0 && scope->filters[i]->filter)
            return scope->filters[i]->filter;
    for (size_t i = 0; i < scope->n_events; i++)
        if (strcmp(scope->events[i], event) == 0)
            return "";
    return NULL;
}

/* A filter that both ends have, such as one on the call's number, splits no pair. */
static struct call_scope scope_of_filters(const char *entry, const char *exit)
{
    const bool filters_entries = entry && exit && !strstr(exit, entry);
    const bool filters_exits = entry && exit && !strstr(entry, exit);

    return (struct call_scope){entry && exit && !(filters_entries && filters_exits),
                               filters_entries, filters_exits};
}

/* The trace has such calls as if they came from raw_syscalls, unless a filter splits their pairs.
 */
static bool is_chosen_by_name(const Pftrace__FtraceScope *scope, const char *call)
{
    for (size_t i = 0; i < scope->n_syscalls; i++)
        if (g_strcmp0(scope->syscalls[i], call) == 0)
            return true;
    return false;
}

struct call_scope call_scope_of(const Pftrace__FtraceScope *scope, const char *call)
{
    g_auto(GStrv) names = syscall_event_names(call ? call : "");

    if (!scope)
        return (struct call_scope){0};
    const char *raw_entry = filter_of(scope, "raw_syscalls/", "sys_enter");
    const char *raw_exit = filter_of(scope, "raw_syscalls/", "sys_exit");
    for (char **name = names; *name; name++) {
        const char *entry = filter_of(scope, "syscalls/sys_enter_", *name);
        const char *exit = filter_of(scope, "syscalls/sys_exit_", *name);

        if (entry || exit)
            return (raw_entry || raw_exit) && !is_chosen_by_name(scope, call)
                       ? (struct call_scope){0}
                       : scope_of_filters(entry, exit);
    }
    return scope_of_filters(raw_entry, raw_exit);
}

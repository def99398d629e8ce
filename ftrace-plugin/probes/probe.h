/* One entry of kprobe_events or uprobe_events, resolved into functions and the places to probe. */
#ifndef PROBESD_FTRACE_PROBES_PROBE_H
#define PROBESD_FTRACE_PROBES_PROBE_H

#include "config/probe_options.h"
#include "probes/control_flow.h"
#include "tracefs/dynamic_events.h"

/* How the end of a call is seen. */
enum return_method {
    RETURN_UNSEEN,
    RETURN_BY_EXITS,
    RETURN_BY_KERNEL, /* whose return probe replaces the return address */
};

/* A place in a file. */
struct probe_site {
    uint64_t address;
    uint64_t offset;
    bool is_go;
    char target_fetch[sizeof((struct function_exit *)0)->target_fetch];
    GArray *ends; /* struct site_end */
};

/* What passing a site means to a call of one function. */
struct site_end {
    guint function;
    enum exit_kind kind;
};

struct probed_function {
    char *name;
    /* The names of the events with its arguments, if it is a uprobe's. */
    char *entry_event;
    char *return_event;
    enum return_method method;
    struct probe_site entry; /* has ends if the first instruction is an exit too */
    GArray *ranges;          /* struct code_range: where a call of it may run */
};

struct probe {
    enum probe_family family;
    enum probe_type type;
    const char *pattern; /* the function, as the user named it */
    const char *arguments;
    const char *return_arguments;
    int fd;                                     /* of a uprobe's file, or -1 */
    const struct instruction_set *architecture; /* of that, or NULL */
    bool has_go;
    GArray *functions; /* struct probed_function */
    GArray *exits;     /* struct probe_site */
};

/* The fields by which a uprobe's events say where they are and which call they belong to. The
 * kernel's own start likewise. */
#define OWN_FIELD_PREFIX "__probe_"
#define SITE_FIELD OWN_FIELD_PREFIX "site" /* an index in `functions` or in `exits` */
#define STACK_FIELD OWN_FIELD_PREFIX "sp"
#define CALLER_FIELD OWN_FIELD_PREFIX "caller"
#define TARGET_FIELD OWN_FIELD_PREFIX "target"
#define GOROUTINE_FIELD OWN_FIELD_PREFIX "g"
#define GO_STACK_TOP_FIELD OWN_FIELD_PREFIX "top"
/* Of the return arguments that are fetched at an entry which is an exit too. */
#define RESULT_FIELD_PREFIX "__r_"

static inline struct probed_function *probe_function(const struct probe *probe, guint index)
{
    return &g_array_index(probe->functions, struct probed_function, index);
}

static inline struct probe_site *probe_exit(const struct probe *probe, guint index)
{
    return &g_array_index(probe->exits, struct probe_site, index);
}

#endif

/* Which records a dump shows. */
#ifndef PROBESD_REPORTS_FILTER_H
#define PROBESD_REPORTS_FILTER_H

#include "model/threads.h"

struct time_limit {
    uint64_t time;
    bool is_relative; /* to the first record */
};

struct filter {
    GArray *patterns;
    GArray *pids; /* int32_t */
    bool *cpus;   /* NULL for all */
    struct time_limit from;
    struct time_limit to;
};

void filter_init(struct filter *filter);
void filter_clear(struct filter *filter);

/* These take what a user typed. Lists have commas. */
bool filter_add_events(struct filter *filter, const char *list, GError **error);
bool filter_add_pids(struct filter *filter, const char *list, GError **error);
bool filter_add_cpus(struct filter *filter, const char *list, GError **error);
bool filter_parse_time(const char *text, struct time_limit *limit, GError **error);

/* Remembers which patterns have matched. Tracks are in the group "track". */
bool filter_wants_name(struct filter *filter, const char *group, const char *name);
/* Warns of the patterns that never matched. */
void filter_report(const struct filter *filter, const GPtrArray *seen_names);

static inline bool filter_wants_cpu(const struct filter *filter, uint32_t cpu)
{
    return !filter->cpus || (cpu < MAX_CPUS && filter->cpus[cpu]);
}

/* By its own id or its process's. */
bool filter_names_thread(const struct filter *filter, const struct thread *thread);

#endif

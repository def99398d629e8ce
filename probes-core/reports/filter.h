/* The threads, CPUs and times that a reading command is asked about. */
#ifndef PROBESD_REPORTS_FILTER_H
#define PROBESD_REPORTS_FILTER_H

#include "lib/cpus.h"
#include "reader/trace_facts.h"

struct time_limit {
    uint64_t time;
    bool is_relative; /* to the first record */
};

struct filter {
    GArray *pids; /* int32_t */
    GPtrArray *comms;
    bool *cpus; /* NULL for all */
    struct time_limit from;
    struct time_limit to;
};

void filter_init(struct filter *filter);
void filter_clear(struct filter *filter);

/* These take what a user typed. Lists have commas. */
bool filter_add_pids(struct filter *filter, const char *list, GError **error);
bool filter_add_comms(struct filter *filter, const char *list, GError **error);
bool filter_add_cpus(struct filter *filter, const char *list, GError **error);
bool filter_parse_time(const char *text, struct time_limit *limit, GError **error);

/* Gives one empty item for an empty list, for the caller to refuse. */
GStrv filter_split_list(const char *list);
bool glob_matches(const char *glob, const char *name);

/* Both ends are included; without limits they are 0 and NO_TIME. On a stream, ask once the first
 * record has come. */
uint64_t filter_from(const struct filter *filter, const struct trace_facts *facts);
uint64_t filter_to(const struct filter *filter, const struct trace_facts *facts);

static inline bool filter_wants_cpu(const struct filter *filter, uint32_t cpu)
{
    return !filter->cpus || (cpu < MAX_CPUS && filter->cpus[cpu]);
}

static inline bool filter_picks_threads(const struct filter *filter)
{
    return filter->pids->len || filter->comms->len;
}

/* By its own id, its process's or its name, which may be NULL and which the kernel may have cut. */
bool filter_wants_thread(const struct filter *filter, int32_t id, int32_t process,
                         const char *name);

#endif

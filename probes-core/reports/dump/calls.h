/* Joins the entry, the paths and the exit of a system call into one line, as strace shows it. */
#ifndef PROBESD_REPORTS_DUMP_CALLS_H
#define PROBESD_REPORTS_DUMP_CALLS_H

#include "model/syscalls.h"
#include "reader/reader.h"
#include "reports/dump/event_choice.h"

enum call_part {
    CALL_NONE,
    CALL_ENTRY,
    CALL_EXIT,
    CALL_PATHS, /* an event probe's */
};

/* What an event type has to do with calls. */
struct call_role {
    enum call_part part;
    const struct trace_field_type *number;
    const struct trace_field_type *result;
};

struct call_role call_role_of(const struct trace_event_type *type);

struct call_line {
    int32_t thread;
    uint32_t cpu;
    uint64_t start;    /* NO_TIME if its entry is missing */
    uint64_t duration; /* NO_TIME if either end is */
    bool is_finished;
    const GString *text; /* such as close(fd=3) = 0; not escaped */
};

/* What is to become of an event of a call. */
struct call_verdict {
    bool is_chosen; /* -e names the call */
    bool is_joined; /* the trace has both ends of such calls */
    bool has_name;
};

typedef void call_line_fn(void *data, const struct call_line *line);

struct calls;

/* `show` is called for the joined calls that `choice` has. */
struct calls *calls_new(Reader *reader, struct threads *threads, EventChoice *choice,
                        call_line_fn *show, void *data);
void calls_free(struct calls *calls);

/* Whether `choice` can have any call. */
bool calls_may_be_chosen(struct calls *calls);
/* For the reader's latest record. With `joins` false it only gives the verdict. */
struct call_verdict calls_add_event(struct calls *calls, const struct trace_record *record,
                                    const struct call_role *role, bool joins);
void calls_add_gap(struct calls *calls, const struct trace_record *record);
/* Shows each call that began before `time` as unfinished, once. */
void calls_show_unfinished(struct calls *calls, uint64_t time);

#endif

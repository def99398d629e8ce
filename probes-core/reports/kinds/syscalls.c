/* System calls: how many, which failed, and which were slow. */
#include "reports/call_subscription.h"
#include "reports/kinds/kinds.h"
#include "reports/kinds/pairing.h"

enum {
    CACHED_NAMES = 1024,
    CACHED_FAILURES = 64,
};

struct failure {
    const char *call;
    uint32_t error;
    const char *subject;
};

struct calls {
    Analysis *analysis;
    const struct syscalls *syscalls;
    struct table *by_call;
    struct table *failures;
    struct table *by_caller;
    const char *names[CACHED_NAMES];
    struct failure recent_failures[CACHED_FAILURES];
};

static const struct table_spec by_call_spec = {
    .id = "calls",
    .title = "System calls",
    .unit = UNIT_DURATION,
    .parts = TABLE_LATENCIES | TABLE_SHARE,
    .count_heading = "Calls",
    .subject = {.key = "call", .heading = "Call"},
    .detail_heading = "Result",
    .sums = {{"errors", "Errors", UNIT_COUNT}},
};

static const struct table_spec failures_spec = {
    .id = "errors",
    .title = "Errors",
    .parts = TABLE_COUNTS_ONLY,
    .grouping = GROUP_BY_NAME,
    .subject = {.key = "error", .heading = "Call and error"},
};

static const struct table_spec by_caller_spec = {
    .id = "callers",
    .title = "Callers",
    .unit = UNIT_DURATION,
    .grouping = GROUP_BY_PROCESS,
    .count_heading = "Calls",
    .sums = {{"errors", "Errors", UNIT_COUNT}},
};

static const char *call_name(struct calls *calls, uint64_t number)
{
    if (number < CACHED_NAMES && calls->names[number])
        return calls->names[number];
    const char *name = facts_syscall_name(calls->analysis->facts, number);

    if (!name)
        name = analysis_format(calls->analysis, "syscall_%" PRId32, (int32_t)number);
    if (number < CACHED_NAMES)
        calls->names[number] = name;
    return name;
}

static const char *error_name(const struct calls *calls, uint32_t error)
{
    const char *name = facts_error_name(calls->analysis->facts, error);

    return name ? name : analysis_format(calls->analysis, "error %u", error);
}

static const char *failure_name(struct calls *calls, const struct syscall *call, const char *name)
{
    const uint32_t error = syscall_error(call);
    struct failure *recent = &calls->recent_failures[(call->number * 7 + error) % CACHED_FAILURES];

    if (recent->call != name || recent->error != error)
        *recent = (struct failure){
            name, error, analysis_format(calls->analysis, "%s %s", name, error_name(calls, error))};
    return recent->subject;
}

static void add_call(void *state, const struct event_match *match, const struct syscall *call)
{
    struct calls *calls = state;

    if (!call)
        return;
    const uint32_t error = syscall_error(call);
    const char *name = call_name(calls, call->number);
    struct table_case finished = case_until(match, call->start);

    finished.sums[0] = error != 0;
    table_add(calls->by_caller, &finished);
    finished.subject = name;
    if (table_add(calls->by_call, &finished)) {
        if (error)
            table_describe(calls->by_call, "%s", error_name(calls, error));
        else
            table_describe(calls->by_call, call->result > UINT32_MAX ? "%#" PRIx64 : "%" PRId64,
                           call->result);
    }
    if (error) {
        finished.subject = failure_name(calls, call, name);
        table_add(calls->failures, &finished);
    }
}

static void begin(struct report *report, void *state)
{
    struct calls *calls = state;

    calls->analysis = report->analysis;
    calls->syscalls = analysis_on_calls(report->analysis, 0, add_call, calls);
    calls->by_call = report_add_table(report, &by_call_spec);
    calls->failures = report_add_table(report, &failures_spec);
    calls->by_caller = report_add_table(report, &by_caller_spec);
}

static void finish(struct report *report, void *state)
{
    note_dropped(report, syscalls_dropped(((const struct calls *)state)->syscalls), "calls");
}

const struct report_kind syscalls_report = {
    .name = "syscalls",
    .purpose = "system calls, their errors and their time",
    .recording = "--preset syscalls",
    .events = SYSCALL_EVENTS,
    .state_size = sizeof(struct calls),
    .begin = begin,
    .finish = finish,
};

/* Runs probesd with a say in each of its calls on tracefs. A seccomp filter hands them over, which
 * unlike a preloaded library also reaches inside the C library, and suits the sanitizers. */
#ifndef PROBESD_TESTS_LIVE_INTERCEPTOR_H
#define PROBESD_TESTS_LIVE_INTERCEPTOR_H

#include "live/ftrace/recording.h"

enum call_kind {
    CALL_OPENS,
    CALL_CHANGES, /* write, mkdir or rmdir */
    CALL_TAKES_PAGES,
};

/* Returns an errno for the call to fail with, or 0. The call waits meanwhile. */
typedef int call_judge(enum call_kind kind, const char *path, void *data);

bool can_intercept_or_skip(void);
/* Returns once probesd has ended. */
Run *run_intercepted(const char *const *arguments, call_judge *judge, void *data);

#endif

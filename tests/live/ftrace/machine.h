/* The kernel under test. Each test has a mount namespace of its own, and fails unless it leaves
 * tracefs as it found it. */
#ifndef PROBESD_TESTS_LIVE_MACHINE_H
#define PROBESD_TESTS_LIVE_MACHINE_H

#include "support/test.h"

#define TRACEFS "/sys/kernel/tracing"
/* An instance that stands for another tracer's. */
#define FOREIGN_NAME "live-test"
#define FOREIGN "instances/" FOREIGN_NAME

/* The CPUs that tests/slow/guest/boot sets apart. */
enum {
    GUEST_ISOLATED_CPU = 2,
    GUEST_LATE_CPU = 3,
};

/* Enters a mount namespace with tracefs in it, or says why the tests are skipped. */
bool machine_enter_or_skip(void);
TCase *add_live_case(Suite *suite, const char *name);

/* Only a guest's top level, probes, CPUs and sysctls are the tests' to change. */
bool is_guest(void);
bool is_guest_or_skip(const char *what);
/* PROBESD_LONG_TESTS asks for every step of a sweep and for more rounds. */
bool is_long_run(void);
/* Prints, in a long run, how many the test made. */
void say_rounds(int count);
/* Cases that any kernel will do for are left out of the guests, but for a long run or with
 * PROBESD_PORTABLE_TESTS, which is for another architecture. */
bool wants_portable_cases(void);
/* Whether recording trace_marker leaves alone what is not ours. */
bool has_markers_or_skip(const char *what);

/* A path is absolute or inside tracefs. These fail the test if the kernel refuses. */
char *kernel_read(const char *path);
void kernel_write(const char *path, const char *text);
void kernel_append(const char *path, const char *text);
bool kernel_has(const char *path);
void foreign_instance_create(void);
void foreign_instance_remove(void);
/* How many instances are probesd's. */
guint count_own_instances(void);

/* The settings of every instance and the probes, as lines of text. */
char *tracefs_state(void);
void assert_tracefs_is(const char *expected);

/* The CPUs that the test could run on when it began. */
guint usable_cpu_count(void);
int usable_cpu(guint index);
/* For the calling thread. */
void move_to_cpu(int cpu);

/* Check's timeout ends a wait that is in vain. */
#define WAIT_UNTIL(condition) \
    while (!(condition))      \
    g_usleep(2000)

#endif

/* What the tests of the host's services share. */
#ifndef PROBESD_TESTS_SERVICES_SUITE_H
#define PROBESD_TESTS_SERVICES_SUITE_H

/* Before Check, which makes `fail` a macro. */
#include <probesd/plugin.h>

#include "support/test.h"

/* Runs a shell command that must succeed, in which $PROGRAMS is the folder of the test programs. */
void shell(const char *format, ...) G_GNUC_PRINTF(1, 2);

void add_file_tests(Suite *suite);
void add_kernel_symbol_tests(Suite *suite);
void add_track_tests(Suite *suite);
void add_unwinding_tests(Suite *suite);

#endif

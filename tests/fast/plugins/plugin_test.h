/* What the tests of the bundled plugins and of the kit share. */
#ifndef PROBESD_TESTS_PLUGIN_TEST_H
#define PROBESD_TESTS_PLUGIN_TEST_H

#include "support/test.h"

#define OUTPUT "out.pftrace"

/* Writes session.json, with ' for ". */
void write_session(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Runs that session, with the plugins of this directory too, and fails the test if it fails. */
Trace *record_session(void);
/* Builds NAME.so here as an outsider would, against the installed headers or those in `include`. */
void build_plugin(const char *name, const char *source, const char *include);
/* An absolute path in the installation. */
char *installed_path(const char *from_bindir);

#define FOR_EACH_PACKET(packet, trace, member)                                               \
    for (guint packet##_index = 0; packet##_index < (trace)->packets->len; packet##_index++) \
        for (const Pftrace__Packet *(packet) = (trace)->packets->pdata[packet##_index];      \
             (packet) && (packet)->member; (packet) = NULL)

void add_kit_tests(Suite *suite);
void add_delivery_tests(Suite *suite);
void add_abi_tests(Suite *suite);
void add_process_stats_tests(Suite *suite);
void add_sys_stats_tests(Suite *suite);
void add_small_source_tests(Suite *suite);
void add_metatrace_tests(Suite *suite);

#endif

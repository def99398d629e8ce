/* The files that trace-cmd recorded in a guest, and ways to alter them. */
#ifndef PROBESD_TESTS_SAMPLES_H
#define PROBESD_TESTS_SAMPLES_H

#include "support/test.h"

#define ALTERED "altered.dat"
#define CONVERTED "converted.pftrace"

/* Into the current directory. record-trace-cmd.sh and record-foreign.sh in tests/fixtures say what
 * each holds. */
void unpack_samples(void);
GByteArray *load_bytes(const char *path);
/* The offset of the first such bytes. Fails the test if there are none. */
size_t find_bytes(const GByteArray *bytes, const void *wanted, size_t size);
/* Writes ALTERED: a file of version 7 with one more option, in a section of its own. */
void add_option(const char *path, uint16_t id, const void *data, uint32_t size);

/* Replays to CONVERTED, keeping pointers as trace-cmd shows them. `instance` may be NULL. */
Run *convert(const char *path, const char *instance);
Run *convert_with(const char *path, const char *instance, bool is_compact);

#endif

/* Temporary directories and files. A failure here fails the test. */
#ifndef PROBESD_TESTS_SCRATCH_H
#define PROBESD_TESTS_SCRATCH_H

#include <glib.h>
#include <stdbool.h>

/* The program's directory, which main() makes and removes, so that failed tests leave nothing. */
void scratch_create(void);
void scratch_remove(void);
/* Changes to a new directory inside it. */
void scratch_enter(void);

/* These make the directories above the file too. */
void write_bytes(const char *path, const void *bytes, size_t size);
void write_file(const char *path, const char *text);
char *read_file(const char *path);

/* Absolute paths, from $PROBESD_SOURCE_DIR and $PROBESD_BUILD_DIR. */
char *source_path(const char *relative);
char *build_path(const char *relative);

/* Keeps this test's mounts to itself. Fails without the right to mount. */
bool enter_mount_namespace(void);

#endif

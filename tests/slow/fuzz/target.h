/* What the fuzz targets share. Each says in its file what an input means, and seeds.py makes some.
 */
#ifndef PROBESD_TESTS_FUZZ_TARGET_H
#define PROBESD_TESTS_FUZZ_TARGET_H

#include "support/fake_host.h"

/* The bytes that are left of an input. */
struct input {
    const uint8_t *bytes;
    size_t size;
};

/* They run in a directory of their own. A wrong result aborts, as a sanitizer does. */
struct fuzz_target {
    const char *name;
    void (*prepare)(void); /* may be NULL */
    void (*run)(struct input input);
};

extern const struct fuzz_target config_target, control_target, elf_target, jit_map_target,
    format_target, kallsyms_target, page_target, printk_target, proc_target, trace_dat_target,
    trace_target, traced_target;

/* Gives 0 at the end. */
uint8_t input_take_byte(struct input *input);
/* Takes what comes before the next line of "%%", and that line. */
struct input input_take_part(struct input *input);
char *input_take_text(struct input *input);

/* A file in memory that `name` is a link to, with the directories above it. */
int memory_file_new(const char *name);
void memory_file_set(int fd, struct input contents);

/* Aborts unless the trace reader can read every packet, and so many events. */
void check_readable(const FakeHost *host, uint64_t event_count);

#endif

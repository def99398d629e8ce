/* Where the kernel has put its BPF programs. kallsyms has their addresses but not their sizes. */
#ifndef PROBESD_SERVICES_BPF_FUNCTIONS_H
#define PROBESD_SERVICES_BPF_FUNCTIONS_H

#include <glib.h>
#include <stdint.h>

struct bpf_function {
    uint64_t address;
    uint64_t size;
    char name[48];
};

/* Changes whenever a program is loaded or unloaded. */
uint64_t bpf_programs_digest(void);
/* Of struct bpf_function. It is empty without the right to ask. */
GArray *bpf_functions_read(void);

#endif

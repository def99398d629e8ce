/* Which code each process has where. */
#ifndef PROBESD_SERVICES_UNWIND_PROCESSES_H
#define PROBESD_SERVICES_UNWIND_PROCESSES_H

#include "services/unwind/jit_map.h"
#include "services/unwind/modules.h"

struct processes;
struct process;

struct code_mapping {
    uint64_t start;
    uint64_t end;
    uint64_t file_offset;
    struct module *module; /* or NULL */
};

struct processes *processes_new(struct modules *modules);
void processes_free(struct processes *processes);

/* See probesd_unwinder_service. */
void processes_add_mapping(struct processes *processes, const struct probesd_mapping *mapping);
void processes_fork(struct processes *processes, int32_t parent, int32_t child);
void processes_exec(struct processes *processes, int32_t pid);
void processes_exit(struct processes *processes, int32_t pid);
void processes_note_loss(struct processes *processes);

/* It lives until the next of these calls. */
struct process *processes_get(struct processes *processes, int32_t pid);
const struct code_mapping *process_find_code(const struct process *process, uint64_t address);
struct jit_map *process_jit_map(struct process *process);

#endif

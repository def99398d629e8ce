/* Tells which file each read, write and sync was for. A call has only a descriptor. A filesystem's
 * event within the call gives its inode, which linux.inode_file_map names; or linux.process_stats
 * sees the descriptor in /proc while it is still open. Either name comes after the call. The path
 * that open was given, where the trace has it, names the rest. */
#ifndef PROBESD_REPORTS_FILE_CALLS_H
#define PROBESD_REPORTS_FILE_CALLS_H

#include "reports/file_names.h"

enum file_operation {
    FILE_READ,
    FILE_WRITE,
    FILE_SYNC,
    FILE_OPERATION_COUNT,
};

/* A call that copies between two files is a read and a write. */
struct file_call {
    struct thread *thread;
    uint64_t start;
    uint64_t duration;
    int64_t result;
    uint32_t cpu;
    enum file_operation operation;
};

/* Calls come late, and out of order, while their file is not known. */
typedef void file_call_fn(void *data, const struct file_call *call, const struct file_name *name);

struct file_calls;

/* Subscribes to the analysis. */
struct file_calls *file_calls_new(Analysis *analysis, file_call_fn *take, void *data);
/* Hands over the calls that still wait. Returns how many gaps have cut through. */
uint64_t file_calls_finish(struct file_calls *calls);
/* Whether the trace has the path of any file. */
bool file_calls_have_names(const struct file_calls *calls);
void file_calls_free(struct file_calls *calls);

#endif

/* What a replay reads, in the same terms whether it is a snapshot of tracefs or a trace.dat. */
#ifndef PROBESD_FTRACE_REPLAY_RECORDING_H
#define PROBESD_FTRACE_REPLAY_RECORDING_H

#include "replay/byte_order.h"
#include "replay/symbol_loader.h"

#include <probesd/plugin.h>
#include <stdio.h>

/* The pages of one CPU in one instance. */
struct page_run {
    int cpu;
    uint32_t instance; /* counts from 0, in the order of the file */
    uint32_t page_size;
    enum compression compression;
    uint64_t offset; /* in a trace.dat; a snapshot has a file for each run */
    uint64_t size;
    uint64_t lost; /* by the kernel's statistics; 0 if there are none */
};

/* An event's time is (raw * multiplier >> shift) + offset. A multiplier of 0 leaves out the first
 * step. */
struct time_map {
    uint32_t multiplier;
    uint32_t shift;
    uint64_t offset;
};

struct recording {
    bool is_snapshot;
    int fd; /* of the directory or the file */
    struct page_layout layout;
    GArray *runs;       /* by CPU, and then by instance */
    GPtrArray *catalog; /* the names of the events that have a format */
    /* Each of these may be NULL. */
    char *printk_formats;
    char *thread_names; /* as in saved_cmdlines */
    char *uname;        /* as "uname -srvm" or "uname -srm" prints it */
    char *clock;        /* as in trace_clock, or "realtime" */

    /* The rest is of a trace.dat alone. */
    FILE *file;
    char file_buffer[32 * 1024];
    uint64_t file_size;
    GHashTable *formats; /* their texts, by the catalog's names */
    const struct probesd_kernel_symbol_service *kallsyms;
    struct symbol_loader *symbol_loader; /* or NULL, */
    const char *symbols_fault;           /* because the table "..." */
    struct time_map times;
    bool is_big_endian;
    struct page_swapper *swapper; /* if so */
    bool has_several_instances;
    bool is_incomplete; /* the list of some instance's pages is lost */
};

void recording_free(struct recording *recording);

/* "snapshot" or "file", for messages. */
const char *recording_noun(const struct recording *recording);

static inline const struct page_run *recording_run(const struct recording *recording, guint index)
{
    return &g_array_index(recording->runs, struct page_run, index);
}

#endif

/* Builds a snapshot of an imaginary kernel in ./snapshot, and replays it. */
#ifndef PROBESD_TESTS_FAKE_SNAPSHOT_H
#define PROBESD_TESTS_FAKE_SNAPSHOT_H

#include "support/fake_ring.h"
#include "support/test.h"

#define SNAPSHOT "snapshot"
#define REPLAYED "replayed.pftrace"

enum {
    FAKE_TIME_STEP = 1000
};

/* A field's declaration and its value in one record. */
struct fake_field {
    const char *declaration;
    uint32_t size; /* 0 runs to the end of the record */
    bool is_signed;
    uint64_t number;
    const void *bytes; /* instead of the number; what a __data_loc or a __rel_loc points to */
    size_t byte_count;
};

#define UNSIGNED(declaration, size, value)                   \
    {                                                        \
        declaration, size, false, (uint64_t)(value), NULL, 0 \
    }
#define SIGNED(declaration, size, value)                    \
    {                                                       \
        declaration, size, true, (uint64_t)(value), NULL, 0 \
    }
#define BYTES(declaration, size, bytes, count)    \
    {                                             \
        declaration, size, false, 0, bytes, count \
    }
#define STRING(declaration, size, text) BYTES(declaration, size, text, strlen(text) + 1)
#define FIELDS(...) ((const struct fake_field[]){__VA_ARGS__, {0}})

/* The members from `cpu` on describe the next record, and may be changed between records. */
typedef struct fake_snapshot {
    uint32_t page_size;
    uint32_t long_size;
    GHashTable *ids;   /* by event */
    GHashTable *rings; /* by CPU */
    int cpu;
    int32_t pid;
    uint64_t time; /* goes up by a step after each */
    const char *print_format;
    bool has_long_header; /* as in real-time kernels */
} FakeSnapshot;

FakeSnapshot *fake_snapshot_new(uint32_t page_size, uint32_t long_size);
void fake_snapshot_free(FakeSnapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FakeSnapshot, fake_snapshot_free)

/* Records a "GROUP/EVENT". The first of each also writes its format file. */
void fake_record(FakeSnapshot *snapshot, const char *event, const struct fake_field *fields);
void fake_marker(FakeSnapshot *snapshot, const char *text);
/* The pages of the current CPU. */
FakeRing *fake_ring_of(FakeSnapshot *snapshot);
/* Writes the pages. */
void fake_snapshot_save(const FakeSnapshot *snapshot);

/* Saves and replays to REPLAYED. `options` are members of ftrace_config, with ' for ". */
Run *fake_replay_run(const FakeSnapshot *snapshot, const char *options);
/* Likewise, and fails the test if probesd fails or warns. */
Trace *fake_replay(const FakeSnapshot *snapshot, const char *options);

#endif

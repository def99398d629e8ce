/* What the parts of the trace.dat parser share. dat_versions.c finds the blocks and options in each
 * version of the file, dat_metadata.c and dat_options.c read them, and trace_dat.c judges the
 * whole.
 */
#ifndef PROBESD_FTRACE_REPLAY_DAT_FILE_H
#define PROBESD_FTRACE_REPLAY_DAT_FILE_H

#include "replay/bounds.h"
#include "replay/cursor.h"
#include "replay/recording.h"

/* Version 7 numbers its sections and the options that point to them alike. */
enum dat_id {
    DAT_DONE = 0,
    DAT_DATE = 1,
    DAT_CPU_STATS = 2,
    DAT_BUFFER = 3,
    DAT_TRACE_CLOCK = 4,
    DAT_UNAME = 5,
    DAT_OFFSET = 7,
    DAT_TIME_SHIFT = 12,
    DAT_TSC_TO_NS = 14,
    DAT_HEADERS = 16,
    DAT_FTRACE_FORMATS = 17,
    DAT_FORMATS = 18,
    DAT_KALLSYMS = 19,
    DAT_PRINTK = 20,
    DAT_CMDLINES = 21,
    DAT_TEXT_BUFFER = 22,
    DAT_LAST_BOOT = 24,
};

struct dat_instance {
    char *name;  /* empty for the top level */
    char *clock; /* or NULL */
    uint64_t offset;
    bool is_text;
};

struct dat_file {
    struct recording *recording;
    struct probesd_source *source;
    bool has_sections; /* version 7 */
    uint32_t page_size;
    enum compression compression;
    uint64_t sections[DAT_CMDLINES + 1]; /* their offsets, or 0 */
    GPtrArray *instances;
    uint32_t option_count;
    /* Statistics come before the instances that they are of. */
    GHashTable *losses; /* dat_loss_key to a uint64_t */
    char *stats_instance;
    GHashTable *other_boots; /* a set of instances' names */
    bool has_clock_option;
    bool has_date;
};

/* Each reads all that follows the start that the versions share. */
bool dat_read_version_6(struct dat_file *dat, Cursor *cursor, GError **error);
bool dat_read_version_7(struct dat_file *dat, Cursor *cursor, GError **error);

/* One of the blocks from DAT_HEADERS to DAT_CMDLINES. A fault is left in the cursor. */
void dat_read_block(struct dat_file *dat, enum dat_id id, Cursor *cursor);
/* DAT_KALLSYMS, which is decompressed as it is read. */
void dat_read_symbols(struct recording *recording, enum compression compression, Cursor *cursor);
const char *dat_block_name(enum dat_id id);

/* Takes the size and the data that follow an option's id. It fails for an option that cannot be
 * honoured, and leaves damage as a fault in the cursor. */
bool dat_read_option(struct dat_file *dat, enum dat_id id, Cursor *cursor, GError **error);
/* Takes the name. Past the limit it leaves a fault, and returns NULL. */
struct dat_instance *dat_add_instance(struct dat_file *dat, char *name, Cursor *cursor);
/* Takes the offset and the size of a run. */
void dat_read_run(struct dat_file *dat, struct page_run run, Cursor *cursor);
/* The name between the brackets, or NULL. */
char *dat_chosen_clock(const char *trace_clock);
char *dat_loss_key(const char *instance, int cpu);

#endif

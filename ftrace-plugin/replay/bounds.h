/* How much a trace.dat may ask of us. probesd(1) lists these for users. */
#ifndef PROBESD_FTRACE_REPLAY_BOUNDS_H
#define PROBESD_FTRACE_REPLAY_BOUNDS_H

enum {
    MAX_DAT_NAME = 256, /* with the terminator */
    MAX_DAT_FORMATS = 1 << 16,
    MAX_DAT_INSTANCES = 256,
    /* Of those with pages. Perfetto refuses a whole trace for one CPU past these. */
    MAX_DAT_CPUS = 1024,
    MAX_DAT_RUNS = 1 << 16, /* CPUs times instances */
    MAX_DAT_OPTIONS = 1 << 18,
    MAX_DAT_OPTION_SECTIONS = 4096,
    MIN_DAT_PAGE = 256,
    MAX_DAT_PAGE = 1 << 20,
    /* The formats, the symbols, all the options together, and so on. */
    MAX_DAT_SECTION = 128 << 20,
    MAX_DAT_CHUNK = 16 << 20,
    /* One CPU's instances are read side by side, and each holds a chunk. */
    DAT_CHUNK_BUDGET = 128 << 20,
};

#endif

/* The rule and the names for each address that has been met, worked out once. */
#ifndef PROBESD_SERVICES_UNWIND_CODE_CACHE_H
#define PROBESD_SERVICES_UNWIND_CODE_CACHE_H

#include "services/unwind/modules.h"
#include "services/unwind/rule.h"

struct code_cache;

/* A frame, and that of the function which it was inlined in. */
struct frame_chain {
    struct probesd_frame frame;
    const struct frame_chain *outer;
};

struct code_facts {
    const struct rule *rule;
    const struct frame_chain *frames; /* NULL if the file is not ELF */
    bool ends_call;                   /* the address is the last byte of a call */
};

/* `machine` may be NULL. */
struct code_cache *code_cache_new(const struct machine *machine, struct modules *modules);
void code_cache_free(struct code_cache *cache);

/* What the result points to lives until code_cache_trim. */
struct code_facts code_cache_get(struct code_cache *cache, struct module *module, uint64_t offset);
void code_cache_trim(struct code_cache *cache);

#endif

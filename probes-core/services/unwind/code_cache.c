#include "services/unwind/code_cache.h"

#include "lib/u64_map.h"
#include "output/digest.h"

#define SIGNAL_FRAME "[signal]"

enum {
    /* The cache starts afresh once it takes about this much. */
    MAX_MEMORY = 8 << 20,
    ENTRY_MEMORY = 48,
    TRIM_PERIOD = 256,
    /* The dynamic linker's first code has no rules, and neither has musl's. */
    ENTRY_CODE_SIZE = 96,
};

struct code_cache {
    const struct machine *machine;
    struct modules *modules;

    struct u64_map addresses; /* to positions in `facts`, from 1 */
    GArray *facts;
    /* Rules, frames and strings, each once. */
    struct u64_map shared_index;
    GPtrArray *shared;
    size_t memory;
    guint next_trim;
};

/* One address of a module that is in use. */
struct inquiry {
    struct code_cache *cache;
    const struct module *module;
    const struct elf_layout *layout;
    uint64_t address;
    const struct elf_symbol *symbol; /* or NULL */
    uint64_t function;               /* where its rules begin, or 0 */
    struct rule rule;
};

struct code_cache *code_cache_new(const struct machine *machine, struct modules *modules)
{
    struct code_cache *cache = g_new0(struct code_cache, 1);

    cache->machine = machine;
    cache->modules = modules;
    cache->facts = g_array_new(false, false, sizeof(struct code_facts));
    cache->shared = g_ptr_array_new_with_free_func(g_free);
    return cache;
}

static void forget(struct code_cache *cache)
{
    u64_map_clear(&cache->addresses);
    u64_map_clear(&cache->shared_index);
    g_array_set_size(cache->facts, 0);
    g_ptr_array_set_size(cache->shared, 0);
    cache->memory = 0;
    cache->next_trim = 0;
}

void code_cache_free(struct code_cache *cache)
{
    forget(cache);
    g_array_unref(cache->facts);
    g_ptr_array_unref(cache->shared);
    g_free(cache);
}

void code_cache_trim(struct code_cache *cache)
{
    if (cache->facts->len < cache->next_trim)
        return;
    if (cache->memory > MAX_MEMORY)
        forget(cache);
    cache->next_trim = cache->facts->len + TRIM_PERIOD;
    modules_trim(cache->modules);
}

/* Returns the cache's copy of the first bytes that had this digest. */
static const void *share_as(struct code_cache *cache, uint64_t digest, const void *bytes,
                            size_t size)
{
    if (!u64_map_get(&cache->shared_index, digest)) {
        g_ptr_array_add(cache->shared, g_memdup2(bytes, size));
        u64_map_add(&cache->shared_index, digest, cache->shared->len);
        cache->memory += size + ENTRY_MEMORY;
    }
    return cache->shared->pdata[u64_map_get(&cache->shared_index, digest) - 1];
}

/* Digests can be made to collide, so the kind of each thing must not depend on them. */
enum shared_kind {
    SHARED_TEXT,
    SHARED_BUILD_ID,
    SHARED_RULE,
    SHARED_FRAME
};

static const void *share(struct code_cache *cache, enum shared_kind kind, const void *bytes,
                         size_t size)
{
    return share_as(cache, digest_bytes(0, bytes, size) << 2 | kind, bytes, size);
}

static const char *share_text(struct code_cache *cache, const char *text)
{
    return text && *text ? share(cache, SHARED_TEXT, text, strlen(text) + 1) : NULL;
}

static void read_code(const struct inquiry *inquiry, uint64_t address, uint8_t *code, size_t size)
{
    layout_read(inquiry->layout, inquiry->module->fd, address, code, size);
}

static void take_frame(void *data, Dwarf_Frame *frame, uint64_t function)
{
    struct inquiry *inquiry = data;
    struct rule rule = {.frame_size = -1};

    inquiry->function = function;
    if (rule_from_frame(&rule, inquiry->cache->machine, frame, inquiry->address))
        inquiry->rule = rule;
}

static void find_go_rule(struct inquiry *inquiry, const struct go_table *table)
{
    struct go_function function;
    int32_t size;

    if (!go_function_find(table, inquiry->address, &function))
        return;
    if (function.is_outermost)
        inquiry->rule.kind = RULE_OUTERMOST;
    else if (function.switches_stack)
        inquiry->rule = frame_pointer_rule;
    else if (go_frame_size(table, &function, inquiry->address, &size))
        rule_from_go_frame(&inquiry->rule, inquiry->cache->machine, size);
}

/* Some have no rules, so they are told by their code. A return address is looked up less one. */
static bool is_signal_return(const struct machine *machine, const uint8_t *code)
{
    return memcmp(code, machine->signal_return, machine->signal_return_size) == 0 ||
           memcmp(code + 1, machine->signal_return, machine->signal_return_size) == 0;
}

static void consult_prologue(struct inquiry *inquiry, bool is_at_return)
{
    const struct machine *machine = inquiry->cache->machine;
    const uint64_t start = inquiry->symbol ? inquiry->symbol->address : inquiry->function;
    uint8_t code[PROLOGUE_SIZE];

    if (!start || is_at_return)
        return;
    read_code(inquiry, start, code, sizeof code);
    const struct prologue prologue = machine->read_prologue(code);
    if (!prologue.sets_frame_pointer || inquiry->address - start < prologue.sets_frame_pointer)
        return;
    if (inquiry->rule.kind == RULE_GUESS)
        inquiry->rule = frame_pointer_rule;
    inquiry->rule.frame_size = prologue.frame_size;
}

/* Returns whether the address ends a call. */
static bool find_rule(struct inquiry *inquiry)
{
    const struct machine *machine = inquiry->cache->machine;
    const struct module_tables *tables = &inquiry->module->tables;
    struct rule *rule = &inquiry->rule;
    uint8_t around[CALL_SIZE + MAX_SIGNAL_RETURN_SIZE];
    const uint8_t *code = around + CALL_SIZE - 1;

    if (!machine || inquiry->layout->header.e_machine != machine->elf_machine)
        return false;
    read_code(inquiry, inquiry->address - (CALL_SIZE - 1), around, sizeof around);
    *rule = (struct rule){.kind = RULE_GUESS, .frame_size = -1};
    if (tables->eh_frame)
        eh_frame_find(tables->eh_frame, inquiry->layout, inquiry->module->fd, inquiry->address,
                      take_frame, inquiry);
    if (!inquiry->function && tables->symbols && tables->symbols->go)
        find_go_rule(inquiry, tables->symbols->go);

    if (is_signal_return(machine, code))
        *rule = (struct rule){.kind = RULE_SIGNAL};
    else if (rule->kind == RULE_GUESS && inquiry->layout->header.e_entry &&
             inquiry->address - inquiry->layout->header.e_entry < ENTRY_CODE_SIZE &&
             (!inquiry->symbol || inquiry->symbol->flags & SYMBOL_MAY_EXTEND ||
              inquiry->symbol->address == inquiry->layout->header.e_entry))
        rule->kind = RULE_OUTERMOST;
    else if (rule->kind == RULE_GUESS ||
             (rule->kind == RULE_EXACT && rule->cfa.base == machine->fp))
        consult_prologue(inquiry, machine->is_return(code));
    return machine->ends_in_call(around);
}

static const char *share_function(struct code_cache *cache, const char *symbol, bool is_stub)
{
    struct demangled name;

    if (!symbol)
        return NULL;
    demangle(&name, symbol);
    if (is_stub)
        g_strlcat(name.text, "@plt", sizeof name.text);
    return share_text(cache, name.text);
}

static const char *share_source_file(struct code_cache *cache, const struct source_frame *source)
{
    const bool is_relative =
        source->file && source->file[0] != '/' && source->directory && source->directory[0] == '/';
    char path[MAX_NAME_SIZE];

    if (!source->file)
        return NULL;
    g_snprintf(path, sizeof path, "%.*s%s%.*s", MAX_NAME_SIZE, is_relative ? source->directory : "",
               is_relative ? "/" : "", MAX_NAME_SIZE, source->file);
    return share_text(cache, path);
}

/* All the addresses of one function, or of one line of it, share a frame, to keep stacks few. */
static const struct frame_chain *share_frame(struct code_cache *cache, struct probesd_frame frame,
                                             const struct frame_chain *outer)
{
    struct probesd_frame identity = frame;

    if (frame.function && frame.line)
        identity.address = 0;
    frame.digest = frame_digest(&identity);
    const struct frame_chain chain = {frame, outer};
    return share_as(cache, digest_number(frame.digest, (uintptr_t)outer) << 2 | SHARED_FRAME,
                    &chain, sizeof chain);
}

static const struct frame_chain *find_frames(const struct inquiry *inquiry)
{
    struct code_cache *cache = inquiry->cache;
    struct debug_info *debug_info = inquiry->module->tables.debug_info;
    const struct elf_symbol *symbol = inquiry->symbol;
    const struct build_id *id = &inquiry->layout->build_id;
    const struct build_id *build_id = share(cache, SHARED_BUILD_ID, id, sizeof *id);
    struct source_frame sources[MAX_INLINED] = {0};
    const struct frame_chain *chain = NULL;
    struct probesd_frame frame = {.module = share_text(cache, inquiry->module->path),
                                  .build_id = build_id->bytes,
                                  .build_id_size = (uint16_t)build_id->size,
                                  .kind = PROBESD_FRAME_NATIVE};

    if (inquiry->rule.kind == RULE_SIGNAL) {
        frame.function = SIGNAL_FRAME;
        return share_frame(cache, frame, NULL);
    }
    const size_t found = debug_info ? debug_info_find(debug_info, inquiry->address,
                                                      modules_room(cache->modules), sources)
                                    : 0;
    const size_t count = MAX(found, 1);
    const uint64_t start = symbol ? symbol->address : inquiry->function;
    struct symbol_name name;
    if (symbol &&
        symbol_read_name(inquiry->module->tables.symbols, symbol, inquiry->module->fd, &name))
        sources[count - 1].symbol = name.text;
    for (size_t i = count; i--;) {
        frame.function =
            share_function(cache, sources[i].symbol, symbol && symbol->flags & SYMBOL_IS_STUB);
        frame.source_file = share_source_file(cache, &sources[i]);
        frame.line = frame.function ? sources[i].line : 0;
        frame.address = frame.line || !start ? inquiry->address : start;
        chain = share_frame(cache, frame, chain);
    }
    return chain;
}

static struct code_facts work_out(struct code_cache *cache, const struct module *module,
                                  uint64_t offset)
{
    const struct module_tables *tables = &module->tables;
    struct inquiry inquiry = {.cache = cache, .module = module, .rule = frame_pointer_rule};

    if (!tables->layout || !layout_address(tables->layout, offset, &inquiry.address))
        return (struct code_facts){.rule = &frame_pointer_rule};
    inquiry.layout = tables->layout;
    inquiry.symbol =
        tables->symbols ? symbol_table_find(tables->symbols, module->fd, inquiry.address) : NULL;
    const bool ends_call = find_rule(&inquiry);
    /* A symbol that has no size still names all that its rules cover. */
    if (!inquiry.symbol && inquiry.function && tables->symbols) {
        const struct elf_symbol *first =
            symbol_table_find(tables->symbols, module->fd, inquiry.function);

        inquiry.symbol = first && !first->size ? first : NULL;
    }
    return (struct code_facts){share(cache, SHARED_RULE, &inquiry.rule, sizeof inquiry.rule),
                               find_frames(&inquiry), ends_call};
}

struct code_facts code_cache_get(struct code_cache *cache, struct module *module, uint64_t offset)
{
    const uint64_t key = digest_number(module->id, offset);
    const uint32_t position = u64_map_get(&cache->addresses, key);

    if (position)
        return g_array_index(cache->facts, struct code_facts, position - 1);
    /* That is not remembered, since a later process may show the way to the file. */
    if (!module_use(module))
        return (struct code_facts){.rule = &frame_pointer_rule};
    const struct code_facts facts = work_out(cache, module, offset);
    module_release(module);
    g_array_append_val(cache->facts, facts);
    u64_map_add(&cache->addresses, key, cache->facts->len);
    cache->memory += sizeof facts + ENTRY_MEMORY;
    return facts;
}

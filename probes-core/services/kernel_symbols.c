#include "services/kernel_symbols.h"

#include "lib/lock.h"
#include "lib/u64_map.h"
#include "output/digest.h"
#include "services/loaded_code.h"

#include <stdatomic.h>

struct probesd_kernel_symbols {
    struct kallsyms *table;

    /* The rest is for the running kernel. */
    pthread_mutex_t lock;
    struct loaded_code *loaded;
    atomic_bool has_asked_loaded;
    GStringChunk *loaded_names;
    struct u64_map loaded_ids; /* by the digest of a name and an address */
};

/* The kernel's own image never changes, so one reading serves the whole process. */
static struct {
    pthread_mutex_t lock;
    struct kallsyms *table;
    uint64_t modules_digest;
} running = {.lock = PTHREAD_MUTEX_INITIALIZER};

static struct probesd_kernel_symbols *wrap(struct kallsyms *table)
{
    struct probesd_kernel_symbols *symbols = g_new0(struct probesd_kernel_symbols, 1);

    symbols->table = table;
    pthread_mutex_init(&symbols->lock, NULL);
    return symbols;
}

static struct probesd_kernel_symbols *open_running(const char **reason)
{
    LOCK_IN_BLOCK(&running.lock);
    g_autoptr(GError) error = NULL;

    if (!running.table) {
        running.modules_digest = modules_digest();
        running.table = kallsyms_read_running(KALLSYMS_ALL, &error);
    }
    if (!running.table) {
        *reason = error->code != EPERM ? g_intern_string(error->message)
                                       : "shows no addresses; run as root, with the sysctl "
                                         "kernel.kptr_restrict at 0 or 1";
        return NULL;
    }
    struct probesd_kernel_symbols *symbols = wrap(kallsyms_ref(running.table));
    symbols->loaded = loaded_code_new(running.table, running.modules_digest);
    symbols->loaded_names = g_string_chunk_new(4096);
    return symbols;
}

static struct probesd_kernel_symbols *parse(probesd_read_fn *read, void *data, const char **reason)
{
    g_autoptr(GError) error = NULL;
    struct kallsyms *table = kallsyms_read(read, data, KALLSYMS_ALL, &error);

    if (table)
        return wrap(table);
    *reason = g_intern_string(error->message);
    return NULL;
}

static void close_symbols(struct probesd_kernel_symbols *symbols)
{
    if (!symbols)
        return;
    kallsyms_unref(symbols->table);
    pthread_mutex_destroy(&symbols->lock);
    g_clear_pointer(&symbols->loaded, loaded_code_free);
    g_clear_pointer(&symbols->loaded_names, g_string_chunk_free);
    u64_map_clear(&symbols->loaded_ids);
    g_free(symbols);
}

static bool find_loaded(struct probesd_kernel_symbols *symbols, uint64_t address,
                        struct probesd_kernel_symbol *symbol)
{
    LOCK_IN_BLOCK(&symbols->lock);
    struct u64_map *ids = &symbols->loaded_ids;

    atomic_store(&symbols->has_asked_loaded, true);
    if (!loaded_code_find(symbols->loaded, address, symbol))
        return false;
    const uint64_t digest = digest_text(symbol->address, symbol->name);
    if (!u64_map_get(ids, digest))
        u64_map_add(ids, digest, kallsyms_count(symbols->table) + ids->count + 1);
    symbol->id = u64_map_get(ids, digest);
    symbol->name = g_string_chunk_insert_const(symbols->loaded_names, symbol->name);
    return true;
}

static bool find(struct probesd_kernel_symbols *symbols, uint64_t address,
                 struct probesd_kernel_symbol *symbol)
{
    bool is_loadable;
    const bool is_found = kallsyms_find(symbols->table, address, symbol, &is_loadable);

    if (!symbols->loaded || (is_found && !is_loadable))
        return is_found;
    /* The kernel's half of memory has the same top bit throughout. Other numbers need no lock. */
    return address > UINT16_MAX && (address ^ kallsyms_lowest_address(symbols->table)) >> 63 == 0 &&
           find_loaded(symbols, address, symbol);
}

static uint32_t refresh(struct probesd_kernel_symbols *symbols)
{
    if (!atomic_load_explicit(&symbols->has_asked_loaded, memory_order_relaxed))
        return 0;
    LOCK_IN_BLOCK(&symbols->lock);
    return loaded_code_refresh(symbols->loaded);
}

struct probesd_frame kernel_frame(const char *function)
{
    return (struct probesd_frame){.function = function,
                                  .module = "kernel",
                                  .kind = PROBESD_FRAME_KERNEL,
                                  .digest = digest_text(PROBESD_FRAME_KERNEL, function)};
}

static void get_frames(struct probesd_kernel_symbols *symbols, const uint64_t *addresses,
                       size_t count, struct probesd_frame *frames)
{
    for (size_t i = 0; i < count; i++) {
        struct probesd_kernel_symbol symbol;
        /* A call that does not return may be the last instruction of its function. */
        const bool is_found = symbols && find(symbols, addresses[i] - (i > 0), &symbol);

        frames[i] = kernel_frame(is_found ? symbol.name : NULL);
    }
}

static uint64_t lowest_address(const struct probesd_kernel_symbols *symbols)
{
    return kallsyms_lowest_address(symbols->table);
}

const struct probesd_kernel_symbol_service kernel_symbol_service = {
    .size = sizeof kernel_symbol_service,
    .open = open_running,
    .parse = parse,
    .close = close_symbols,
    .find = find,
    .refresh = refresh,
    .get_frames = get_frames,
    .lowest_address = lowest_address,
};

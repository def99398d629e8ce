#include "services/unwinder.h"

#include "services/kernel_symbols.h"
#include "services/unwind/kept_stacks.h"
#include "services/unwind/walk.h"

enum {
    CACHED_KERNEL_FRAMES = 1024
};

struct cached_kernel_frame {
    uint64_t address;
    struct probesd_frame frame;
};

struct probesd_unwinder {
    const struct machine *machine;
    struct modules *modules;
    struct processes *processes;
    struct code_cache *cache;
    GHashTable *kept;

    struct probesd_kernel_symbols *symbols;
    uint32_t symbols_generation;
    struct cached_kernel_frame kernel_frames[CACHED_KERNEL_FRAMES];

    struct probesd_stack stack;
    struct probesd_frame frames[PROBESD_MAX_FRAMES];
};

struct probesd_unwinder *unwinder_new(const struct machine *machine,
                                      struct probesd_kernel_symbols *symbols)
{
    struct probesd_unwinder *unwinder = g_new0(struct probesd_unwinder, 1);

    unwinder->machine = machine;
    unwinder->modules = modules_new();
    unwinder->processes = processes_new(unwinder->modules);
    unwinder->cache = code_cache_new(machine, unwinder->modules);
    unwinder->kept = kept_stacks_new();
    unwinder->symbols = symbols;
    return unwinder;
}

static struct probesd_unwinder *create(struct probesd_source *source G_GNUC_UNUSED,
                                       struct probesd_kernel_symbols *symbols)
{
    return unwinder_new(native_machine(), symbols);
}

static void destroy(struct probesd_unwinder *unwinder)
{
    if (!unwinder)
        return;
    g_hash_table_unref(unwinder->kept);
    code_cache_free(unwinder->cache);
    processes_free(unwinder->processes);
    modules_free(unwinder->modules);
    g_free(unwinder);
}

static void add_mapping(struct probesd_unwinder *unwinder, const struct probesd_mapping *mapping)
{
    processes_add_mapping(unwinder->processes, mapping);
}

static void note_fork(struct probesd_unwinder *unwinder, int32_t parent, int32_t child)
{
    processes_fork(unwinder->processes, parent, child);
}

static void note_exec(struct probesd_unwinder *unwinder, int32_t pid)
{
    processes_exec(unwinder->processes, pid);
}

static void note_exit(struct probesd_unwinder *unwinder, int32_t pid)
{
    processes_exit(unwinder->processes, pid);
}

static void note_loss(struct probesd_unwinder *unwinder)
{
    processes_note_loss(unwinder->processes);
    modules_drop_prefetches(unwinder->modules);
}

static void prefetch(struct probesd_unwinder *unwinder, const struct probesd_mapping *mapping)
{
    modules_prefetch(unwinder->modules, mapping);
}

static struct probesd_frame name_kernel_address(struct probesd_unwinder *unwinder, uint64_t address)
{
    struct cached_kernel_frame *cached =
        &unwinder->kernel_frames[(address ^ address >> 10) % CACHED_KERNEL_FRAMES];

    if (cached->address != address || !cached->frame.kind) {
        cached->address = address;
        kernel_symbol_service.get_frames(unwinder->symbols, &address, 1, &cached->frame);
    }
    return cached->frame;
}

static uint32_t add_kernel_frames(struct probesd_unwinder *unwinder,
                                  const struct probesd_sample *sample)
{
    const uint32_t count = (uint32_t)MIN(sample->kernel_count, PROBESD_MAX_FRAMES);
    const uint32_t generation = count && unwinder->symbols
                                    ? kernel_symbol_service.refresh(unwinder->symbols)
                                    : unwinder->symbols_generation;

    if (generation != unwinder->symbols_generation)
        memset(unwinder->kernel_frames, 0, sizeof unwinder->kernel_frames);
    unwinder->symbols_generation = generation;
    for (uint32_t i = 0; i < count; i++)
        unwinder->frames[i] =
            sample->kernel_functions
                ? kernel_frame(sample->kernel_functions[i])
                : name_kernel_address(unwinder, sample->kernel_addresses[i] - (i > 0));
    return count;
}

static const struct probesd_stack *unwind(struct probesd_unwinder *unwinder,
                                          const struct probesd_sample *sample)
{
    struct walk walk = {.machine = unwinder->machine,
                        .cache = unwinder->cache,
                        .sample = sample,
                        .frames = unwinder->frames,
                        .count = add_kernel_frames(unwinder, sample)};
    bool is_whole = walk.count == sample->kernel_count;

    if (sample->registers || sample->user_count) {
        code_cache_trim(unwinder->cache);
        walk.process = processes_get(unwinder->processes, sample->pid);
        is_whole = walk_user_stack(&walk);
    }
    unwinder->stack = (struct probesd_stack){unwinder->frames, walk.count, !is_whole};
    return &unwinder->stack;
}

static const struct probesd_stack *keep(struct probesd_unwinder *unwinder,
                                        const struct probesd_stack *stack)
{
    return kept_stacks_add(unwinder->kept, stack);
}

static void release(struct probesd_unwinder *unwinder, const struct probesd_stack *kept)
{
    kept_stacks_release(unwinder->kept, kept);
}

const struct probesd_unwinder_service unwinder_service = {
    .size = sizeof unwinder_service,
    .create = create,
    .destroy = destroy,
    .add_mapping = add_mapping,
    .note_fork = note_fork,
    .note_exec = note_exec,
    .note_exit = note_exit,
    .note_loss = note_loss,
    .prefetch = prefetch,
    .unwind = unwind,
    .keep = keep,
    .release = release,
};

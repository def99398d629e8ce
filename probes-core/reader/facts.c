#include "reader/facts.h"

#include "lib/cpus.h"
#include "reader/clocks.h"
#include "reader/descriptions.h"
#include "reader/machine_names.h"
#include "reader/unpack_allocator.h"

enum {
    PHASE_START = 1
};

struct kernel_losses {
    uint64_t before;
    uint64_t after;
};

struct file_key {
    uint64_t device;
    uint64_t inode;
};

struct facts_state {
    GStringChunk *strings;
    Pftrace__FtraceScope *scope;
    GHashTable *scope_threads;
    GHashTable *files;     /* paths, by struct file_key */
    GArray *kernel_losses; /* by CPU */
    uint64_t writer_losses;
    bool keeps_history;
    struct machine_names names;
};

static guint hash_file(const void *key)
{
    const struct file_key *file = key;

    return g_int64_hash(&file->inode) * 31 + (guint)file->device;
}

static gboolean are_files_equal(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct file_key)) == 0;
}

void facts_init(struct trace_facts *facts)
{
    struct facts_state *state = g_new0(struct facts_state, 1);

    state->strings = g_string_chunk_new(4096);
    machine_names_init(&state->names);
    state->scope_threads = g_hash_table_new(NULL, NULL);
    state->files = g_hash_table_new_full(hash_file, are_files_equal, g_free, NULL);
    state->kernel_losses = g_array_new(false, true, sizeof(struct kernel_losses));
    *facts =
        (struct trace_facts){.triggers = g_array_new(false, false, sizeof(struct trace_trigger)),
                             .untimed_losses = g_array_new(false, false, sizeof(struct trace_loss)),
                             .first_time = NO_TIME,
                             .state = state};
    descriptions_init(facts);
}

void facts_clear(struct trace_facts *facts)
{
    struct facts_state *state = facts->state;

    descriptions_clear(facts);
    g_array_unref(facts->triggers);
    g_array_unref(facts->untimed_losses);
    g_string_chunk_free(state->strings);
    pftrace__ftrace_scope__free_unpacked(state->scope, NULL);
    g_hash_table_unref(state->scope_threads);
    g_hash_table_unref(state->files);
    g_array_unref(state->kernel_losses);
    machine_names_clear(&state->names);
    g_free(state);
}

static const char *keep(struct trace_facts *facts, const char *text)
{
    return text ? g_string_chunk_insert_const(facts->state->strings, text) : NULL;
}

static void learn_machine(struct trace_facts *facts, const Pftrace__SystemInfo__Utsname *utsname)
{
    if (!utsname || facts->kernel_release || facts->machine)
        return;
    facts->kernel_release = keep(facts, utsname->release);
    facts->machine = keep(facts, utsname->machine);
    machine_names_add_defaults(&facts->state->names, facts->machine);
}

/* Each statement lists the threads that the kernel followed at that moment. */
static void learn_scope(struct trace_facts *facts, Pftrace__FtraceScope **told)
{
    struct facts_state *state = facts->state;
    const Pftrace__FtraceScope *latest = *told;
    const size_t count = latest->n_threads;

    if (!state->scope) {
        facts->scope = state->scope = g_steal_pointer(told);
        state->scope->n_threads = 0;
    } else if (count) {
        state->scope->threads =
            g_renew(int32_t, state->scope->threads, state->scope->n_threads + count);
    }
    for (size_t i = 0; i < count; i++)
        if (g_hash_table_add(state->scope_threads, GINT_TO_POINTER(latest->threads[i])))
            state->scope->threads[state->scope->n_threads++] = latest->threads[i];
}

static void learn_files(struct trace_facts *facts, const Pftrace__InodeFileMap *map)
{
    for (size_t i = 0; i < map->n_entries; i++) {
        const struct file_key key = {map->device, map->entries[i]->inode};

        if (map->entries[i]->n_paths && !g_hash_table_contains(facts->state->files, &key))
            g_hash_table_insert(facts->state->files, g_memdup2(&key, sizeof key),
                                (void *)keep(facts, map->entries[i]->paths[0]));
    }
}

static void learn_clocks(GHashTable *clocks, const Pftrace__ClockSnapshot *snapshot)
{
    uint64_t boot_time = 0;

    for (size_t i = 0; i < snapshot->n_clocks; i++)
        if (snapshot->clocks[i]->clock_id == CLOCK_ID_BOOT)
            boot_time = snapshot->clocks[i]->timestamp;
    for (size_t i = 0; boot_time && i < snapshot->n_clocks; i++) {
        const uint32_t id = snapshot->clocks[i]->clock_id;
        struct clock_readings *clock =
            id < CLOCK_ID_SEQUENCE ? clock_table_find(clocks, id, 0) : NULL;

        if (clock)
            clock_add_reading(clock, snapshot->clocks[i]->timestamp, boot_time);
    }
}

static void learn_kernel_losses(struct facts_state *state, const Pftrace__FtraceStats *stats)
{
    state->keeps_history |= stats->preserve_ftrace_buffer != 0;
    for (size_t i = 0; i < stats->n_cpu_stats; i++) {
        const Pftrace__FtraceStats__Cpu *cpu = stats->cpu_stats[i];

        if (cpu->cpu >= MAX_CPUS)
            continue;
        if (cpu->cpu >= state->kernel_losses->len)
            g_array_set_size(state->kernel_losses, (guint)cpu->cpu + 1);
        struct kernel_losses *losses =
            &g_array_index(state->kernel_losses, struct kernel_losses, cpu->cpu);
        *(stats->phase == PHASE_START ? &losses->before : &losses->after) =
            cpu->overrun + cpu->commit_overrun + cpu->dropped_events;
    }
}

static void learn_writer_losses(struct facts_state *state, const Pftrace__TraceStats *stats)
{
    state->writer_losses = 0;
    for (size_t i = 0; i < stats->n_buffer_stats; i++)
        state->writer_losses += stats->buffer_stats[i]->trace_writer_packet_loss +
                                stats->buffer_stats[i]->chunks_discarded;
}

static void learn_unpacked(struct trace_facts *facts, GHashTable *clocks, Pftrace__Packet *told)
{
    struct facts_state *state = facts->state;

    descriptions_learn(facts, state->strings, told);
    if (told->system_info)
        learn_machine(facts, told->system_info->utsname);
    if (told->machine_names)
        machine_names_learn(&state->names, state->strings, told->machine_names);
    if (told->service_event && told->service_event->tracing_started && !facts->started_at)
        facts->started_at = told->timestamp;
    if (told->trigger)
        g_array_append_vals(
            facts->triggers,
            &(struct trace_trigger){told->timestamp,
                                    keep(facts, told->trigger->name ? told->trigger->name : "")},
            1);
    if (told->ftrace_scope)
        learn_scope(facts, &told->ftrace_scope);
    if (told->inode_file_map)
        learn_files(facts, told->inode_file_map);
    if (told->clock_snapshot)
        learn_clocks(clocks, told->clock_snapshot);
    if (told->ftrace_stats)
        learn_kernel_losses(state, told->ftrace_stats);
    if (told->trace_stats)
        learn_writer_losses(state, told->trace_stats);
    if (state->keeps_history)
        facts->started_at = 0;
}

bool facts_learn(struct trace_facts *facts, GHashTable *clocks, const struct packet *packet)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    struct wire rest = packet->whole;
    struct wire_field field;

    /* The packet may have a bundle too, which would take long to unpack. */
    for (const uint8_t *start = rest.at; wire_next(&rest, &field); start = rest.at)
        if (field.tag != BYTES_TAG(PACKET_FTRACE_EVENTS))
            g_byte_array_append(bytes, start, (guint)(rest.at - start));
    Pftrace__Packet *told = bytes->len <= MAX_DESCRIPTION_SIZE
                                ? pftrace__packet__unpack(UNPACK_ALLOCATOR, bytes->len, bytes->data)
                                : NULL;
    if (!told)
        return false;
    learn_unpacked(facts, clocks, told);
    pftrace__packet__free_unpacked(told, NULL);
    return true;
}

static gboolean has_losses(void *uuid G_GNUC_UNUSED, void *track, void *data G_GNUC_UNUSED)
{
    return ((const struct track *)track)->has_losses;
}

void facts_finish(struct trace_facts *facts, bool has_dropped_packets)
{
    const struct facts_state *state = facts->state;

    if (g_hash_table_find(facts->tracks, has_losses, NULL))
        return;
    for (guint cpu = 0; cpu < state->kernel_losses->len; cpu++) {
        const struct kernel_losses *losses =
            &g_array_index(state->kernel_losses, struct kernel_losses, cpu);
        const struct trace_loss loss = {NO_TIME, "linux.ftrace", "kernel buffer", (int32_t)cpu,
                                        losses->after - losses->before};

        if (losses->after > losses->before)
            g_array_append_val(facts->untimed_losses, loss);
    }
    /* These count packets and chunks, which hold any number of events. */
    if (state->writer_losses || has_dropped_packets)
        g_array_append_vals(facts->untimed_losses,
                            &(struct trace_loss){NO_TIME, "", "trace buffer", -1, 0}, 1);
}

const char *facts_syscall_name(const struct trace_facts *facts, uint64_t number)
{
    return number < SYSCALL_NUMBERS ? facts->state->names.syscalls[number] : NULL;
}

const Pftrace__SyscallSignature *facts_syscall_signature(const struct trace_facts *facts,
                                                         const char *name)
{
    return g_hash_table_lookup(facts->state->names.signatures, name);
}

const char *facts_error_name(const struct trace_facts *facts, uint64_t number)
{
    return number < ERROR_NUMBERS ? facts->state->names.errors[number] : NULL;
}

const char *facts_file_path(const struct trace_facts *facts, uint64_t device, uint64_t inode)
{
    return g_hash_table_lookup(facts->state->files, &(struct file_key){device, inode});
}

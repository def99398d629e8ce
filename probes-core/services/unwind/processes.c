#include "services/unwind/processes.h"

#include "lib/files.h"
#include "lib/text_file.h"

#include <fcntl.h>

enum {
    MAX_MAPPINGS = 16 * 1024,
    MAX_RELATIVES = 6,
    /* How many processes may come before those that are gone are looked for. */
    SWEEP_PERIOD = 256,
};

struct process {
    int32_t pid;
    int32_t parent; /* or 0 */
    GArray *mappings;
    struct jit_map *jit_map;
    bool is_known;   /* or else /proc has yet to be read */
    bool has_exited; /* its mappings no longer hold their files open */
    bool is_gone;    /* as the last sweep found; the next one forgets it */
};

struct processes {
    struct modules *modules;
    GHashTable *by_pid;
    guint next_sweep;
};

static struct code_mapping *mapping_at(const struct process *process, guint index)
{
    return &g_array_index(process->mappings, struct code_mapping, index);
}

static void insert_copy(struct process *process, guint index, struct code_mapping mapping)
{
    if (mapping.module) {
        module_ref(mapping.module);
        if (!process->has_exited)
            module_hold(mapping.module);
    }
    g_array_insert_val(process->mappings, index, mapping);
}

static void remove_mapping(struct process *process, guint index)
{
    struct module *module = mapping_at(process, index)->module;

    g_array_remove_index(process->mappings, index);
    if (module && !process->has_exited)
        module_release(module);
    if (module)
        module_unref(module);
}

static void forget_code(struct process *process)
{
    while (process->mappings->len)
        remove_mapping(process, process->mappings->len - 1);
    g_clear_pointer(&process->jit_map, jit_map_free);
}

static void free_process(void *data)
{
    struct process *process = data;

    forget_code(process);
    g_array_unref(process->mappings);
    g_free(process);
}

struct processes *processes_new(struct modules *modules)
{
    struct processes *processes = g_new(struct processes, 1);

    *processes = (struct processes){modules, g_hash_table_new_full(NULL, NULL, NULL, free_process),
                                    SWEEP_PERIOD};
    return processes;
}

void processes_free(struct processes *processes)
{
    g_hash_table_unref(processes->by_pid);
    g_free(processes);
}

static struct process *look_up(const struct processes *processes, int32_t pid)
{
    return g_hash_table_lookup(processes->by_pid, GINT_TO_POINTER(pid));
}

/* An exit is not always told, as that of a process that has left a cgroup. */
static gboolean should_forget(void *pid, void *value, void *data G_GNUC_UNUSED)
{
    struct process *process = value;
    char path[32];

    if (process->is_gone)
        return true;
    g_snprintf(path, sizeof path, "/proc/%d", GPOINTER_TO_INT(pid));
    process->is_gone = process->has_exited || !file_exists(AT_FDCWD, path);
    return false;
}

static struct process *get_or_add(struct processes *processes, int32_t pid)
{
    struct process *process = look_up(processes, pid);

    if (!process) {
        process = g_new0(struct process, 1);
        process->pid = pid;
        process->mappings = g_array_new(false, false, sizeof(struct code_mapping));
        g_hash_table_insert(processes->by_pid, GINT_TO_POINTER(pid), process);
    }
    process->is_gone = false;
    return process;
}

static void sweep(struct processes *processes)
{
    if (g_hash_table_size(processes->by_pid) < processes->next_sweep)
        return;
    g_hash_table_foreach_remove(processes->by_pid, should_forget, NULL);
    processes->next_sweep = g_hash_table_size(processes->by_pid) + SWEEP_PERIOD;
}

/* The index of the first mapping that ends after `address`. */
static guint first_after(const struct process *process, uint64_t address)
{
    guint first = 0;

    for (guint end = process->mappings->len; first < end;) {
        const guint middle = first + (end - first) / 2;

        if (mapping_at(process, middle)->end <= address)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

/* Returns where a mapping of that range now belongs. */
static guint unmap(struct process *process, uint64_t start, uint64_t end)
{
    guint index = first_after(process, start);

    if (index < process->mappings->len && mapping_at(process, index)->start < start) {
        insert_copy(process, index, *mapping_at(process, index));
        mapping_at(process, index++)->end = start;
    }
    while (index < process->mappings->len && mapping_at(process, index)->end <= end)
        remove_mapping(process, index);
    if (index < process->mappings->len && mapping_at(process, index)->start < end) {
        mapping_at(process, index)->file_offset += end - mapping_at(process, index)->start;
        mapping_at(process, index)->start = end;
    }
    return index;
}

static void add_mapping(struct processes *processes, struct process *process,
                        const struct probesd_mapping *mapping)
{
    int32_t relatives[MAX_RELATIVES + 1] = {0};
    const struct process *relative = process;

    for (size_t i = 0; i < MAX_RELATIVES && relative && relative->parent; i++)
        relative = look_up(processes, relatives[i] = relative->parent);
    const struct code_mapping code = {mapping->start, mapping->start + mapping->length,
                                      mapping->file_offset,
                                      modules_get(processes->modules, mapping, relatives)};
    if (code.end > code.start) {
        const guint index = unmap(process, code.start, code.end);

        if (process->mappings->len < MAX_MAPPINGS)
            insert_copy(process, index, code);
    }
    if (code.module) {
        module_release(code.module);
        module_unref(code.module);
    } else if (g_strcmp0(mapping->path, "//anon") == 0) {
        process_jit_map(process);
    }
}

/* Takes "START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH", if it is code. */
static bool parse_maps_line(char *line, struct probesd_mapping *mapping)
{
    mapping->start = g_ascii_strtoull(line, &line, 16);
    mapping->length = g_ascii_strtoull(line + (*line == '-'), &line, 16) - mapping->start;
    if (strnlen(line, 5) < 5 || line[3] != 'x')
        return false;
    mapping->file_offset = g_ascii_strtoull(line + 5, &line, 16);
    mapping->device_major = (uint32_t)g_ascii_strtoull(line, &line, 16);
    mapping->device_minor = (uint32_t)g_ascii_strtoull(line + (*line == ':'), &line, 16);
    mapping->inode = g_ascii_strtoull(line, &line, 10);
    mapping->path = line + strspn(line, " ");
    return true;
}

/* What was known stays, where the process has gone since. */
static void read_maps(struct processes *processes, struct process *process)
{
    g_autoptr(GString) text = g_string_new(NULL);
    struct probesd_mapping mapping = {.size = sizeof mapping, .pid = process->pid};

    process->is_known = true;
    if (process->has_exited)
        return;
    text_read(text, AT_FDCWD, "/proc/%d/maps", process->pid);
    for (char *rest = text->str, *line; (line = next_line(&rest));)
        if (parse_maps_line(line, &mapping))
            add_mapping(processes, process, &mapping);
}

struct process *processes_get(struct processes *processes, int32_t pid)
{
    sweep(processes);
    struct process *process = get_or_add(processes, pid);
    if (!process->is_known)
        read_maps(processes, process);
    return process;
}

static struct process *begin_anew(struct processes *processes, int32_t pid)
{
    struct process *process = get_or_add(processes, pid);

    forget_code(process);
    process->has_exited = false;
    process->is_known = true;
    return process;
}

void processes_add_mapping(struct processes *processes, const struct probesd_mapping *mapping)
{
    sweep(processes);
    struct process *process = get_or_add(processes, mapping->pid);
    /* The pid has been given to a process whose beginning was not told. */
    if (process->has_exited)
        begin_anew(processes, mapping->pid)->is_known = false;
    add_mapping(processes, process, mapping);
}

void processes_fork(struct processes *processes, int32_t parent, int32_t child)
{
    if (parent == child)
        return;
    const struct process *original = processes_get(processes, parent);
    struct process *copy = begin_anew(processes, child);

    copy->parent = parent;
    copy->is_known = original->mappings->len > 0;
    for (guint i = 0; i < original->mappings->len; i++)
        insert_copy(copy, i, *mapping_at(original, i));
}

void processes_exec(struct processes *processes, int32_t pid)
{
    sweep(processes);
    begin_anew(processes, pid);
}

void processes_exit(struct processes *processes, int32_t pid)
{
    struct process *process = look_up(processes, pid);

    if (!process || process->has_exited)
        return;
    process->has_exited = true;
    g_clear_pointer(&process->jit_map, jit_map_free);
    for (guint i = 0; i < process->mappings->len; i++)
        if (mapping_at(process, i)->module)
            module_release(mapping_at(process, i)->module);
}

void processes_note_loss(struct processes *processes)
{
    GHashTableIter iterator;
    void *process;

    for (g_hash_table_iter_init(&iterator, processes->by_pid);
         g_hash_table_iter_next(&iterator, NULL, &process);)
        ((struct process *)process)->is_known = false;
}

const struct code_mapping *process_find_code(const struct process *process, uint64_t address)
{
    const guint index = first_after(process, address);

    return index < process->mappings->len && mapping_at(process, index)->start <= address
               ? mapping_at(process, index)
               : NULL;
}

struct jit_map *process_jit_map(struct process *process)
{
    if (!process->jit_map)
        process->jit_map = jit_map_new(process->pid);
    return process->jit_map;
}

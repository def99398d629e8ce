#include "config/syscalls.h"

#include "config/options.h"
#include "config/selection.h"
#include "lib/syscall_events.h"
#include "lib/syscall_table.h"
#include "tracefs/catalog.h"

#include <fnmatch.h>

#define ENTRY_PREFIX "syscalls/sys_enter_"
#define EXIT_PREFIX "syscalls/sys_exit_"

enum {
    /* perf takes a descriptor for each event on each CPU, and an RCU period to close each event. */
    MAX_CALLS_FOR_PERF = 16
};

/* `unclaimed` has the kernel's names of the calls that have events. Returns the one that it takes
 * from there, or NULL. */
static const char *claim_kernel_name(GHashTable *unclaimed, const char *name)
{
    g_auto(GStrv) candidates = syscall_event_names(name);
    void *found = NULL;

    for (char **candidate = candidates; *candidate && !found; candidate++)
        g_hash_table_steal_extended(unclaimed, *candidate, &found, NULL);
    return found;
}

static const char *keep(const struct syscalls *syscalls, const char *prefix, const char *name)
{
    g_autofree char *whole = g_strconcat(prefix, name, NULL);

    return g_string_chunk_insert(syscalls->strings, whole);
}

static void add_known(const struct syscalls *syscalls, GArray *known, const char *name, int number,
                      const char *kernel_name)
{
    const struct chosen_call call = {
        .name = keep(syscalls, "", name),
        .number = number,
        .kernel_name = kernel_name ? keep(syscalls, "", kernel_name) : NULL,
        .entry = kernel_name ? keep(syscalls, ENTRY_PREFIX, kernel_name) : NULL,
        .exit = kernel_name ? keep(syscalls, EXIT_PREFIX, kernel_name) : NULL};

    g_array_append_val(known, call);
}

/* Those of the table, with their events if this kernel has them, and then the kernel's newer ones.
 */
static GArray *list_known_calls(const struct syscalls *syscalls, const GPtrArray *catalog)
{
    const enum architecture architecture = architecture_of_kernel();
    g_autoptr(GHashTable) unclaimed = g_hash_table_new(g_str_hash, g_str_equal);
    GArray *known = g_array_new(false, false, sizeof(struct chosen_call));

    for (guint i = 0; i < catalog->len; i++)
        if (g_str_has_prefix(catalog->pdata[i], ENTRY_PREFIX))
            g_hash_table_add(unclaimed, (char *)catalog->pdata[i] + strlen(ENTRY_PREFIX));
    for (size_t i = 0; i < syscall_count; i++) {
        const struct syscall *call = &syscall_table[i];

        add_known(syscalls, known, call->name, call->numbers[architecture],
                  call->numbers[architecture] == NO_SYSCALL
                      ? NULL
                      : claim_kernel_name(unclaimed, call->name));
    }
    g_autofree const char **newer = (const char **)g_hash_table_get_keys_as_array(unclaimed, NULL);
    for (const char **name = newer; *name; name++)
        add_known(syscalls, known, *name, NO_SYSCALL, *name);
    return known;
}

static int number_in(const char *pattern)
{
    guint64 number;

    return g_ascii_string_to_unsigned(pattern, 10, 0, UINT16_MAX, &number, NULL) ? (int)number
                                                                                 : NO_SYSCALL;
}

static const char *without_prefix(const char *pattern)
{
    return g_str_has_prefix(pattern, "sys_") ? pattern + strlen("sys_") : pattern;
}

static bool matches(const char *pattern, const struct chosen_call *call)
{
    const char *glob = without_prefix(pattern);

    return g_ascii_isdigit(*glob) ? call->number != NO_SYSCALL && call->number == number_in(glob)
                                  : fnmatch(glob, call->name, 0) == 0;
}

static bool refuse_pattern(const struct probesd_source *source, const GArray *known,
                           const char *pattern, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (guint i = 0; i < known->len; i++)
        g_ptr_array_add(names, (void *)g_array_index(known, struct chosen_call, i).name);
    const char *nearest = source->host->nearest_name(without_prefix(pattern),
                                                     (const char *const *)names->pdata, names->len);
    return nearest ? fail(error, EINVAL, "no system call \"%s\"; did you mean \"%s\"?", pattern,
                          nearest)
                   : fail(error, EINVAL, "no system call \"%s\"; give a very new one by its number",
                          pattern);
}

static bool choose_calls(struct syscalls *syscalls, const struct probesd_source *source,
                         const GArray *known, GError **error)
{
    g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);

    PROBESD_FOR_EACH (pattern, ftrace_config(source), "syscall_events") {
        const int number = number_in(without_prefix(pattern->string));
        bool is_known = false;

        for (guint i = 0; i < known->len; i++)
            if (matches(pattern->string, &g_array_index(known, struct chosen_call, i))) {
                is_known = true;
                if (g_hash_table_add(chosen, GUINT_TO_POINTER(i)))
                    g_array_append_val(syscalls->calls,
                                       g_array_index(known, struct chosen_call, i));
            }
        if (!is_known && number == NO_SYSCALL)
            return refuse_pattern(source, known, pattern->string, error);
        if (!is_known) {
            add_known(syscalls, syscalls->calls, pattern->string, number, NULL);
            syscalls->is_raw = true;
        }
    }
    return true;
}

static bool names_raw_event(const char *pattern)
{
    g_autoptr(GPtrArray) raw = g_ptr_array_new();

    g_ptr_array_add(raw, (void *)RAW_ENTRY);
    g_ptr_array_add(raw, (void *)RAW_EXIT);
    g_autoptr(GPtrArray) found = catalog_match(raw, pattern);
    return found->len != 0;
}

/* Then the calls are a filter on those. */
static bool asks_for_raw_events(const struct probesd_value *config, const GPtrArray *events)
{
    bool asks = has_name(events, RAW_ENTRY) || has_name(events, RAW_EXIT);

    PROBESD_FOR_EACH (entry, config, "event_filters")
        asks |=
            g_str_has_prefix(probesd_get_string(entry, "event"), SYSCALL_PATTERN_PREFIX)
                ? g_regex_match_simple("\\bid\\b", probesd_get_string(entry, "filter"), 0, 0) != 0
                : names_raw_event(probesd_get_string(entry, "event"));
    PROBESD_FOR_EACH (pattern, config, "stack_events")
        asks |= names_raw_event(pattern->string);
    return asks;
}

/* Elsewhere the events' names differ from the calls' in ways that cannot be guessed. */
static bool has_usable_events(const GPtrArray *catalog)
{
    const enum architecture architecture = architecture_of_kernel();

    return (architecture == ARCH_X86_64 || architecture == ARCH_GENERIC) &&
           has_name(catalog, ENTRY_PREFIX "read");
}

bool syscalls_select(struct syscalls *syscalls, struct probesd_source *source,
                     const GPtrArray *catalog, GPtrArray *events, bool uses_perf, GError **error)
{
    const struct probesd_value *config = ftrace_config(source);

    *syscalls = (struct syscalls){.calls = g_array_new(false, false, sizeof(struct chosen_call)),
                                  .strings = g_string_chunk_new(4096)};
    if (!probesd_get(config, "syscall_events")->count)
        return true;
    g_autoptr(GArray) known = list_known_calls(syscalls, catalog);
    if (!choose_calls(syscalls, source, known, error))
        return false;
    syscalls->is_raw |= !has_usable_events(catalog) || asks_for_raw_events(config, events) ||
                        (uses_perf && syscalls->calls->len > MAX_CALLS_FOR_PERF);
    if (syscalls->is_raw && !has_name(catalog, RAW_ENTRY))
        return fail(error, EINVAL, "this kernel has no events for system calls");
    for (guint i = syscalls->calls->len; i-- > 0;) {
        struct chosen_call *call = &g_array_index(syscalls->calls, struct chosen_call, i);

        if (syscalls->is_raw ? call->number == NO_SYSCALL : !call->entry) {
            g_array_remove_index(syscalls->calls, i);
            continue;
        }
        call->entry = syscalls->is_raw ? RAW_ENTRY : call->entry;
        call->exit = syscalls->is_raw ? RAW_EXIT : call->exit;
        call->is_asked_by_event = has_name(events, call->entry) || has_name(events, call->exit);
        add_name(events, call->entry);
        add_name(events, call->exit);
    }
    return syscalls->calls->len ||
           fail(error, EINVAL, "this kernel has none of the system calls that are asked for");
}

void syscalls_clear(struct syscalls *syscalls)
{
    g_clear_pointer(&syscalls->calls, g_array_unref);
    g_clear_pointer(&syscalls->strings, g_string_chunk_free);
}

GPtrArray *syscalls_match(const struct syscalls *syscalls, const char *pattern, bool with_exits)
{
    GPtrArray *events = g_ptr_array_new();

    for (guint i = 0; i < syscalls->calls->len; i++) {
        const struct chosen_call *call = syscalls_at(syscalls, i);

        if (!matches(pattern, call) || has_name(events, call->entry))
            continue;
        g_ptr_array_add(events, (void *)call->entry);
        if (with_exits)
            g_ptr_array_add(events, (void *)call->exit);
    }
    return events;
}

static int compare_numbers(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

char *syscalls_raw_filter(const struct syscalls *syscalls)
{
    const guint count = syscalls->calls->len;
    g_autofree int *numbers = g_new(int, count);
    GString *filter = g_string_new(NULL);

    for (guint i = 0; i < count; i++)
        numbers[i] = syscalls_at(syscalls, i)->number;
    qsort(numbers, count, sizeof *numbers, compare_numbers);
    /* As ranges, because a filter's length is limited and each term costs every call. */
    for (guint i = 0; i < count; i++) {
        const int first = numbers[i];

        while (i + 1 < count && numbers[i + 1] - numbers[i] <= 1)
            i++;
        g_string_append(filter, filter->len ? " || " : "");
        if (numbers[i] == first)
            g_string_append_printf(filter, "id == %d", first);
        else
            g_string_append_printf(filter, "(id >= %d && id <= %d)", first, numbers[i]);
    }
    return g_string_free(filter, false);
}

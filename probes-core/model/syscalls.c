#include "model/syscalls.h"

#include "model/pairs.h"
#include "reader/fields.h"

enum side {
    SIDE_UNSEEN,
    SIDE_NONE,
    SIDE_ENTRY,
    SIDE_EXIT,
};

struct call_type {
    enum side side;
    const struct trace_field_type *number;
    const struct trace_field_type *result;
    const struct trace_field_type *arguments; /* NULL where each has a field, after the number */
};

struct syscalls {
    size_t argument_count;
    struct pairs *open; /* struct syscall, by thread */
    GArray *types;      /* struct call_type, by index */
    struct syscall finished;
};

struct syscalls *syscalls_new(size_t argument_count)
{
    struct syscalls *syscalls = g_new(struct syscalls, 1);

    *syscalls = (struct syscalls){
        .argument_count = MIN(argument_count, MAX_SYSCALL_ARGUMENTS),
        .open = pairs_new(sizeof(struct syscall), PAIRS_ON_ANY_CPU),
        .types = g_array_new(false, true, sizeof(struct call_type)),
    };
    return syscalls;
}

void syscalls_free(struct syscalls *syscalls)
{
    pairs_free(syscalls->open);
    g_array_unref(syscalls->types);
    g_free(syscalls);
}

static const struct trace_field_type *number_field(const struct trace_event_type *type)
{
    const bool is_raw = strcmp(type->name, "sys_enter") == 0 || strcmp(type->name, "sys_exit") == 0;

    return type_find_field(type, is_raw ? "id" : "__syscall_nr");
}

bool is_syscall_entry(const struct trace_event_type *type)
{
    return g_str_has_prefix(type->name, "sys_enter") && number_field(type);
}

bool is_syscall_exit(const struct trace_event_type *type)
{
    return g_str_has_prefix(type->name, "sys_exit") && number_field(type);
}

static const struct call_type *call_type_of(struct syscalls *syscalls,
                                            const struct trace_event_type *type)
{
    if (type->index >= syscalls->types->len)
        g_array_set_size(syscalls->types, type->index + 1);
    struct call_type *known = &g_array_index(syscalls->types, struct call_type, type->index);

    if (known->side == SIDE_UNSEEN) {
        const enum side side = is_syscall_exit(type) ? SIDE_EXIT : SIDE_NONE;

        *known = (struct call_type){
            .side = is_syscall_entry(type) ? SIDE_ENTRY : side,
            .number = number_field(type),
            .result = type_find_field(type, "ret"),
            .arguments = strcmp(type->name, "sys_enter") ? NULL : type_find_field(type, "args"),
        };
    }
    return known;
}

static size_t read_arguments(const struct kernel_event *event, const struct call_type *type,
                             uint64_t *arguments, size_t room)
{
    const GPtrArray *fields = event->type->fields;
    size_t count = 0;

    if (type->arguments)
        return room ? field_numbers(event, type->arguments, arguments, room) : 0;
    for (guint slot = type->number->slot + 1U; slot < fields->len && count < room; slot++)
        arguments[count++] = field_number(event, fields->pdata[slot]);
    return count;
}

static struct pair_key key_of(int32_t thread)
{
    return (struct pair_key){.second = (uint32_t)thread};
}

const struct syscall *syscalls_note(struct syscalls *syscalls, const struct trace_record *record)
{
    pairs_note(syscalls->open, record);
    return record->kind == RECORD_EVENT ? syscalls_add(syscalls, record->event) : NULL;
}

const struct syscall *syscalls_add(struct syscalls *syscalls, const struct kernel_event *event)
{
    const struct call_type *type = call_type_of(syscalls, event->type);

    if (type->side == SIDE_ENTRY) {
        struct syscall *call = pairs_begin(syscalls->open, key_of(event->pid));

        *call = (struct syscall){.number = field_number(event, type->number),
                                 .start = event->time,
                                 .thread = event->pid};
        call->argument_count =
            (uint32_t)read_arguments(event, type, call->arguments, syscalls->argument_count);
    }
    const struct syscall *call =
        type->side == SIDE_EXIT ? pairs_end(syscalls->open, key_of(event->pid)) : NULL;
    if (!call)
        return NULL;
    /* sigreturn leaves with the number -1. */
    const uint64_t number = field_number(event, type->number);
    if ((number != call->number && (int32_t)number != -1) || event->time < call->start)
        return NULL;
    syscalls->finished = *call;
    syscalls->finished.end = event->time;
    syscalls->finished.result = (int64_t)field_number(event, type->result);
    return &syscalls->finished;
}

const struct syscall *syscalls_current(const struct syscalls *syscalls, int32_t thread)
{
    return pairs_find(syscalls->open, key_of(thread));
}

uint64_t syscalls_dropped(const struct syscalls *syscalls)
{
    return pairs_dropped(syscalls->open);
}

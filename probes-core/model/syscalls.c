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
    bool has_32_bit_calls; /* among the machine's own, with numbers from another table */
};

struct syscalls {
    struct threads *threads;
    size_t argument_count;
    struct pairs *open; /* struct syscall, by thread */
    GArray *types;      /* struct call_type, by index */
    struct syscall finished;
};

struct syscalls *syscalls_new(struct threads *threads, size_t argument_count)
{
    struct syscalls *syscalls = g_new(struct syscalls, 1);

    *syscalls = (struct syscalls){
        .threads = threads,
        .open = pairs_new(sizeof(struct syscall), PAIRS_ON_ANY_CPU),
        .types = g_array_new(false, true, sizeof(struct call_type)),
    };
    syscalls_want_arguments(syscalls, argument_count);
    return syscalls;
}

void syscalls_want_arguments(struct syscalls *syscalls, size_t argument_count)
{
    syscalls->argument_count =
        CLAMP(argument_count, syscalls->argument_count, MAX_SYSCALL_ARGUMENTS);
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

static bool raw_events_have_32_bit_calls(const struct trace_facts *facts)
{
    const char *machine = facts->machine;

    return machine && (strstr(machine, "64") || strcmp(machine, "s390x") == 0) &&
           !(facts->scope && facts->scope->has_only_native_calls);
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
            .has_32_bit_calls = !type_find_field(type, "__syscall_nr") &&
                                raw_events_have_32_bit_calls(syscalls->threads->facts),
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

static bool has_wide_value(const struct kernel_event *event, const struct call_type *type)
{
    uint64_t arguments[MAX_SYSCALL_ARGUMENTS];
    uint64_t bits = 0;

    if (type->side == SIDE_EXIT)
        return (int64_t)field_number(event, type->result) > UINT32_MAX;
    for (size_t i = read_arguments(event, type, arguments, MAX_SYSCALL_ARGUMENTS); i-- > 0;)
        bits |= arguments[i];
    return bits > UINT32_MAX;
}

/* The events do not say which calls are 32-bit ones. But such a program never has a value above 32
 * bits, and a 64-bit one has one within a few calls. */
static uint64_t doubt_number(const struct syscalls *syscalls, const struct kernel_event *event,
                             const struct call_type *type, uint64_t number)
{
    struct thread *thread = threads_find(syscalls->threads, event->pid);
    const struct syscall *open =
        type->side == SIDE_EXIT ? syscalls_current(syscalls, event->pid) : NULL;

    if (open && (uint32_t)open->number == (uint32_t)number)
        return open->number;
    if (event->time >= thread->is_64_bit_until && !has_wide_value(event, type))
        return number | SYSCALL_MAY_BE_32_BIT;
    const char *name = facts_syscall_name(syscalls->threads->facts, number);
    thread->is_64_bit_until =
        name && strncmp(name, "execve", strlen("execve")) == 0 ? event->time + 1 : NO_TIME;
    return number;
}

static inline uint64_t number_of(const struct syscalls *syscalls, const struct kernel_event *event,
                                 const struct call_type *type)
{
    const uint64_t number = field_number(event, type->number);

    return type->has_32_bit_calls ? doubt_number(syscalls, event, type, number) : number;
}

uint64_t syscalls_number(struct syscalls *syscalls, const struct kernel_event *event)
{
    return number_of(syscalls, event, call_type_of(syscalls, event->type));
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
        static const struct syscall empty;

        *call = empty; /* a literal would be cleared with a slow string instruction */
        call->number = number_of(syscalls, event, type);
        call->start = event->time;
        call->thread = event->pid;
        call->argument_count =
            (uint32_t)read_arguments(event, type, call->arguments, syscalls->argument_count);
    }
    const struct syscall *call =
        type->side == SIDE_EXIT ? pairs_end(syscalls->open, key_of(event->pid)) : NULL;
    if (!call)
        return NULL;
    /* sigreturn leaves with the number -1. */
    const int32_t number = (int32_t)field_number(event, type->number);
    if ((number != (int32_t)call->number && number != -1) || event->time < call->start)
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

#include "reports/dump/calls.h"

#include "reader/machine_names.h"
#include "reports/dump/call_scope.h"
#include "reports/dump/call_text.h"

#define PATHS_PREFIX "sys_path_"

struct known_call {
    struct signature signature;
    struct call_scope scope;
    bool is_chosen;
    bool never_returns;
};

struct caller {
    int32_t thread;
    uint32_t cpu;
    bool is_in_call;
    bool is_shown; /* as unfinished */
    struct syscall call;
    uint64_t strings_number; /* of the call that they are for */
    GString *strings;        /* as in struct call_parts */
};

struct calls {
    Reader *reader;
    const struct trace_facts *facts;
    EventChoice *choice;
    call_line_fn *show;
    void *data;
    struct syscalls *syscalls;
    struct default_types *defaults;
    struct known_call *known[SYSCALL_NUMBERS + 1]; /* the last is for all other numbers */
    GHashTable *numbers;                           /* by name, once paths need them */
    GHashTable *callers;                           /* by thread */
    GString *text;
};

struct call_role call_role_of(const struct trace_event_type *type)
{
    const struct trace_field_type *number = type_find_field(type, "__syscall_nr");
    const enum call_part part = is_syscall_entry(type)                       ? CALL_ENTRY
                                : is_syscall_exit(type)                      ? CALL_EXIT
                                : g_str_has_prefix(type->name, PATHS_PREFIX) ? CALL_PATHS
                                                                             : CALL_NONE;

    return (struct call_role){part, number ? number : type_find_field(type, "id"),
                              type_find_field(type, "ret")};
}

static void free_caller(void *caller)
{
    g_string_free(((struct caller *)caller)->strings, true);
    g_free(caller);
}

struct calls *calls_new(Reader *reader, struct threads *threads, EventChoice *choice,
                        call_line_fn *show, void *data)
{
    struct calls *calls = g_new0(struct calls, 1);

    calls->reader = reader;
    calls->facts = reader_facts(reader);
    calls->choice = choice;
    calls->show = show;
    calls->data = data;
    calls->syscalls = syscalls_new(threads, MAX_SYSCALL_ARGUMENTS);
    calls->defaults = default_types_new();
    calls->numbers = g_hash_table_new(g_str_hash, g_str_equal);
    calls->callers = g_hash_table_new_full(NULL, NULL, NULL, free_caller);
    calls->text = g_string_new(NULL);
    return calls;
}

void calls_free(struct calls *calls)
{
    for (size_t i = 0; i < G_N_ELEMENTS(calls->known); i++)
        g_free(calls->known[i]);
    syscalls_free(calls->syscalls);
    default_types_free(calls->defaults);
    g_hash_table_unref(calls->numbers);
    g_hash_table_unref(calls->callers);
    g_string_free(calls->text, true);
    g_free(calls);
}

bool calls_may_be_chosen(struct calls *calls)
{
    for (uint64_t number = 0; number < SYSCALL_NUMBERS; number++) {
        const char *name = facts_syscall_name(calls->facts, number);

        if (name && event_choice_may_have_call(calls->choice, name))
            return true;
    }
    return false;
}

static const struct known_call *known_call(struct calls *calls, uint64_t number)
{
    struct known_call **known = &calls->known[MIN(number, SYSCALL_NUMBERS)];

    if (G_UNLIKELY(!*known)) {
        const char *name = facts_syscall_name(calls->facts, number);

        *known = g_new(struct known_call, 1);
        signature_init(&(*known)->signature, calls->facts, calls->defaults, number);
        (*known)->scope = call_scope_of(calls->facts->scope, name);
        (*known)->is_chosen = name && event_choice_has_call(calls->choice, name);
        (*known)->never_returns =
            g_strcmp0(name, "exit") == 0 || g_strcmp0(name, "exit_group") == 0;
    }
    return *known;
}

static uint64_t number_named(struct calls *calls, const char *name)
{
    void *found;

    if (g_hash_table_lookup_extended(calls->numbers, name, NULL, &found))
        return GPOINTER_TO_UINT(found);
    guint number = 0;
    while (number < SYSCALL_NUMBERS &&
           g_strcmp0(facts_syscall_name(calls->facts, number), name) != 0)
        number++;
    g_hash_table_insert(calls->numbers, (void *)name, GUINT_TO_POINTER(number));
    return number;
}

static struct caller *caller_of(struct calls *calls, int32_t thread)
{
    struct caller *caller = g_hash_table_lookup(calls->callers, GINT_TO_POINTER(thread));

    if (!caller) {
        caller = g_new(struct caller, 1);
        *caller = (struct caller){.thread = thread, .strings = g_string_new(NULL)};
        g_hash_table_insert(calls->callers, GINT_TO_POINTER(thread), caller);
    }
    return caller;
}

/* A probe that cannot read a string may give an empty one. */
static bool is_unread(const struct trace_field *field, bool is_kernels_copy)
{
    return (field->text && wire_is(wire_of(field->text, field->size), "(fault)")) ||
           (!field->size && !is_kernels_copy) || field->type->kind == FIELD_KIND_WITHHELD;
}

/* Linux 6.19 calls the string of the argument `filename` __filename_val. */
static void keep_strings(struct calls *calls, struct caller *caller, uint64_t number)
{
    const struct field_list *list = reader_decode(calls->reader);
    bool is_first = true;

    for (size_t i = 0; list && i < list->count; i++) {
        const struct trace_field *field = &list->fields[i];
        const bool has_affixes =
            g_str_has_prefix(field->name, "__") && g_str_has_suffix(field->name + 2, "_val");

        if (field->kind != TRACE_TEXT)
            continue;
        if (is_first)
            g_string_truncate(caller->strings, 0);
        is_first = false;
        caller->strings_number = number;
        if (is_unread(field, has_affixes))
            continue;
        g_string_append_len(caller->strings, field->name + (has_affixes ? 2 : 0),
                            (gssize)(strlen(field->name) - (has_affixes ? strlen("___val") : 0)));
        g_string_append_c(caller->strings, '\0');
        g_string_append_len(caller->strings, field->text,
                            (gssize)strnlen(field->text, field->size));
        g_string_append_c(caller->strings, '\0');
    }
}

static void show(struct calls *calls, const struct caller *caller, bool has_exit, uint64_t duration)
{
    const struct known_call *known = known_call(calls, caller->call.number);

    if (!event_choice_is_empty(calls->choice) && !known->is_chosen)
        return;
    call_text_set(calls->text,
                  &(struct call_parts){
                      calls->facts, &known->signature, &caller->call, caller->is_in_call, has_exit,
                      caller->strings_number == caller->call.number ? caller->strings : NULL});
    calls->show(calls->data, &(struct call_line){caller->thread, caller->cpu,
                                                 caller->is_in_call ? caller->call.start : NO_TIME,
                                                 duration, has_exit, calls->text});
}

static void show_if_unfinished(struct calls *calls, struct caller *caller)
{
    if (caller->is_in_call && !caller->is_shown &&
        !known_call(calls, caller->call.number)->scope.filters_exits)
        show(calls, caller, false, NO_TIME);
    caller->is_shown = true;
}

static void add_entry(struct calls *calls, const struct trace_record *record, struct caller *caller)
{
    const struct kernel_event *event = record->event;

    show_if_unfinished(calls, caller);
    syscalls_note(calls->syscalls, record);
    const struct syscall *call = syscalls_current(calls->syscalls, event->pid);
    caller->is_in_call = call;
    if (!call)
        return;
    caller->call = *call;
    caller->cpu = event->cpu;
    caller->is_shown = false;
    if (event->supplement.at || event->type->form != TRACE_FORM_TYPED)
        keep_strings(calls, caller, call->number);
    if (known_call(calls, call->number)->never_returns) {
        show_if_unfinished(calls, caller);
        g_hash_table_remove(calls->callers, GINT_TO_POINTER(event->pid));
    }
}

static void add_exit(struct calls *calls, const struct trace_record *record,
                     const struct call_role *role, struct caller *caller, uint64_t number)
{
    const struct syscall *finished = syscalls_note(calls->syscalls, record);

    if (!finished) {
        show_if_unfinished(calls, caller);
        caller->is_in_call = false;
        caller->call.number = number;
    }
    caller->cpu = record->event->cpu;
    caller->call.result = (int64_t)field_number(record->event, role->result);
    if (finished || !known_call(calls, number)->scope.filters_entries)
        show(calls, caller, true, finished ? finished->end - finished->start : NO_TIME);
    caller->is_in_call = false;
    g_string_truncate(caller->strings, 0);
}

struct call_verdict calls_add_event(struct calls *calls, const struct trace_record *record,
                                    const struct call_role *role, bool joins)
{
    const struct kernel_event *event = record->event;
    uint64_t number = role->part == CALL_PATHS
                          ? number_named(calls, event->type->name + strlen(PATHS_PREFIX))
                          : syscalls_number(calls->syscalls, event);
    const struct syscall *current =
        (int32_t)number == -1 ? syscalls_current(calls->syscalls, event->pid) : NULL;

    /* sigreturn leaves with the number -1. */
    if (current && role->part == CALL_EXIT)
        number = current->number;
    const struct known_call *known = known_call(calls, number);
    const struct call_verdict verdict = {known->is_chosen, joins && known->scope.has_pairs,
                                         known->signature.name != NULL};
    if (!verdict.is_joined)
        return verdict;
    struct caller *caller = caller_of(calls, event->pid);
    if (role->part == CALL_PATHS)
        keep_strings(calls, caller, number);
    else if (role->part == CALL_ENTRY)
        add_entry(calls, record, caller);
    else
        add_exit(calls, record, role, caller, number);
    return verdict;
}

static int compare_callers(const void *left, const void *right)
{
    const struct caller *first = *(struct caller *const *)left;
    const struct caller *second = *(struct caller *const *)right;

    if (first->call.start != second->call.start)
        return first->call.start < second->call.start ? -1 : 1;
    return (first->thread > second->thread) - (first->thread < second->thread);
}

void calls_show_unfinished(struct calls *calls, uint64_t time)
{
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    GHashTableIter callers;
    void *each;

    g_hash_table_iter_init(&callers, calls->callers);
    while (g_hash_table_iter_next(&callers, NULL, &each)) {
        const struct caller *caller = each;

        if (caller->is_in_call && !caller->is_shown && caller->call.start < time)
            g_ptr_array_add(waiting, each);
    }
    g_ptr_array_sort(waiting, compare_callers);
    for (guint i = 0; i < waiting->len; i++)
        show_if_unfinished(calls, waiting->pdata[i]);
}

void calls_add_gap(struct calls *calls, const struct trace_record *record)
{
    syscalls_note(calls->syscalls, record);
}

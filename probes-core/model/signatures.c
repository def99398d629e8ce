#include "model/signatures.h"

#include "lib/syscall_events.h"

static void apply_c_type(struct trace_field_type *argument, const char *declared)
{
    static const char *const ints[] = {"int",   "pid_t", "clockid_t", "timer_t",      "key_t",
                                       "mqd_t", "__s32", "s32",       "key_serial_t", NULL};
    static const char *const unsigned_ints[] = {"unsigned", "unsigned int", "u32",   "__u32",
                                                "uid_t",    "gid_t",        "rwf_t", NULL};
    static const char *const longs[] = {"long", "off_t", "loff_t", "ssize_t", NULL};
    const char *type =
        g_str_has_prefix(declared, "const ") ? declared + strlen("const ") : declared;

    if (strchr(type, '*')) {
        argument->kind = FIELD_KIND_POINTER;
        argument->table_count = 0;
    } else if (strcmp(type, "umode_t") == 0) {
        argument->kind = FIELD_KIND_OCTAL;
        argument->unused_bits = 48;
    } else if (g_strv_contains(ints, type) || g_strv_contains(unsigned_ints, type)) {
        argument->unused_bits = 32;
    }
    argument->is_signed |= g_strv_contains(ints, type) || g_strv_contains(longs, type);
}

static struct trace_field_type field_of(const struct trace_facts *facts,
                                        const struct default_types *defaults, const char *event,
                                        const char *name)
{
    const Pftrace__EventType__Field *known = default_types_find(defaults, facts, event, name);
    struct trace_field_type field = {.name = name, .has_kind = true};

    if (known) {
        field.kind = known->kind;
        field.is_signed = known->is_signed;
        field.unused_bits = known->size ? 32 : 0;
        field.table_count = known->n_tables;
        field.tables = known->tables;
    }
    return field;
}

static const Pftrace__SyscallSignature *find_declared(const struct trace_facts *facts,
                                                      const char *call)
{
    g_auto(GStrv) names = syscall_event_names(call);
    const Pftrace__SyscallSignature *declared = NULL;

    for (char **name = names; *name && !declared; name++)
        declared = facts_syscall_signature(facts, *name);
    return declared;
}

void signature_init(struct signature *signature, const struct trace_facts *facts,
                    const struct default_types *defaults, uint64_t number)
{
    const char *name = facts_syscall_name(facts, number);
    const Pftrace__SyscallSignature *declared = name ? find_declared(facts, name) : NULL;
    g_autofree char *entry = g_strconcat("sys_enter_", declared ? declared->name : name, NULL);
    g_autofree char *exit = g_strconcat("sys_exit_", name, NULL);

    *signature = (struct signature){
        .name = name,
        .has_arguments = declared,
        .count = declared ? MIN(declared->n_arguments, MAX_SYSCALL_ARGUMENTS) : 0,
        .result = field_of(facts, defaults, exit, "ret")};
    signature->result.is_signed = true;
    for (size_t i = 0; declared && i < signature->count; i++) {
        const Pftrace__SyscallSignature__Argument *argument = declared->arguments[i];

        signature->arguments[i] =
            field_of(facts, defaults, entry, argument->name ? argument->name : "");
        apply_c_type(&signature->arguments[i], argument->type ? argument->type : "");
    }
}

#include "reader/machine_names.h"

#include "lib/syscall_table.h"

static void free_signature(void *signature)
{
    protobuf_c_message_free_unpacked(signature, NULL);
}

void machine_names_init(struct machine_names *names)
{
    names->signatures = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_signature);
}

void machine_names_clear(struct machine_names *names)
{
    g_hash_table_unref(names->signatures);
}

static void learn(const char **names, size_t room, GStringChunk *strings,
                  Pftrace__ValueName *const *told, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (told[i]->value < room && told[i]->name)
            names[told[i]->value] = g_string_chunk_insert_const(strings, told[i]->name);
}

void machine_names_learn(struct machine_names *names, GStringChunk *strings,
                         Pftrace__MachineNames *told)
{
    learn(names->syscalls, SYSCALL_NUMBERS, strings, told->syscalls, told->n_syscalls);
    learn(names->errors, ERROR_NUMBERS, strings, told->errors, told->n_errors);
    for (size_t i = 0; i < told->n_signatures; i++) {
        char *name = told->signatures[i]->name;

        if (name && !g_hash_table_contains(names->signatures, name))
            g_hash_table_insert(names->signatures, name, g_steal_pointer(&told->signatures[i]));
    }
}

void machine_names_add_defaults(struct machine_names *names, const char *machine)
{
    const enum architecture architecture = architecture_named(machine);

    for (size_t i = 0; i < syscall_count; i++) {
        const int number = syscall_table[i].numbers[architecture];

        if (number >= 0 && number < SYSCALL_NUMBERS && !names->syscalls[number])
            names->syscalls[number] = syscall_table[i].name;
    }
}

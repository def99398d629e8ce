#include "formats/machine_names.h"

#include "formats/event_type.h"
#include "formats/syscall_format.h"
#include "lib/message_init.h"
#include "trace_fields.h"

#include <probesd/plugin.h>

enum {
    FIRST_KERNEL_ERROR = 512,
    /* Twice what all of a kernel's calls take. */
    MAX_SIGNATURES_SIZE = 64 * 1024,
};

struct machine_names {
    bool are_needed;
    GByteArray *signatures; /* fields of the message */
};

struct machine_names *machine_names_new(void)
{
    struct machine_names *names = g_new(struct machine_names, 1);

    *names = (struct machine_names){false, g_byte_array_new()};
    return names;
}

void machine_names_free(struct machine_names *names)
{
    g_byte_array_unref(names->signatures);
    g_free(names);
}

void machine_names_note(struct machine_names *names, const Format *format)
{
    g_autoptr(GPtrArray) arguments = NULL;

    names->are_needed |= matches_any(format->group, "syscalls|raw_syscalls");
    if (strcmp(format->group, "syscalls") != 0 || !g_str_has_prefix(format->name, "sys_enter_"))
        return;
    arguments = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < format->fields->len; i++) {
        const struct field *field = format_field(format, i);
        const Pftrace__SyscallSignature__Argument argument = {
            MESSAGE_OF(pftrace__syscall_signature__argument), .name = field->name,
            .type = field->type};

        if (is_syscall_argument(field))
            g_ptr_array_add(arguments, g_memdup2(&argument, sizeof argument));
    }
    const Pftrace__SyscallSignature signature = {
        MESSAGE_OF(pftrace__syscall_signature), .name = format->name + strlen("sys_enter_"),
        .n_arguments = arguments->len,
        .arguments = (Pftrace__SyscallSignature__Argument **)arguments->pdata};
    if (names->signatures->len + pftrace__syscall_signature__get_packed_size(&signature) <
        MAX_SIGNATURES_SIZE)
        message_append(names->signatures, MACHINE_NAMES_SIGNATURES, &signature.base);
}

const char *error_name(int number)
{
    /* The kernel's own, which a tracer sees although no program should. */
    static const char *const internal[] = {"ERESTARTSYS",
                                           "ERESTARTNOINTR",
                                           "ERESTARTNOHAND",
                                           "ENOIOCTLCMD",
                                           "ERESTART_RESTARTBLOCK",
                                           "EPROBE_DEFER",
                                           "EOPENSTALE",
                                           "ENOPARAM",
                                           [524 - FIRST_KERNEL_ERROR] = "ENOTSUPP",
                                           [529 - FIRST_KERNEL_ERROR] = "EIOCBQUEUED",
                                           [MAX_NAMED_ERROR - FIRST_KERNEL_ERROR] = "ENOGRACE"};

    if (number <= 0 || number > MAX_NAMED_ERROR)
        return NULL;
    return number < FIRST_KERNEL_ERROR ? strerrorname_np(number)
                                       : internal[number - FIRST_KERNEL_ERROR];
}

static void append_name(GByteArray *bytes, uint32_t field, int value, const char *name)
{
    const Pftrace__ValueName entry = {MESSAGE_OF(pftrace__value_name),
                                      PRESENT(value, (uint64_t)value), .name = (char *)name};

    message_append(bytes, field, &entry.base);
}

void machine_names_write(const struct machine_names *names, enum architecture architecture,
                         struct probesd_writer *writer)
{
    if (!names->are_needed)
        return;
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    for (size_t i = 0; i < syscall_count; i++)
        if (syscall_table[i].numbers[architecture] != NO_SYSCALL)
            append_name(bytes, MACHINE_NAMES_SYSCALLS, syscall_table[i].numbers[architecture],
                        syscall_table[i].name);
    for (int number = 1; number <= MAX_NAMED_ERROR; number++)
        if (error_name(number))
            append_name(bytes, MACHINE_NAMES_ERRORS, number, error_name(number));
    g_byte_array_append(bytes, names->signatures->data, names->signatures->len);
    probesd_begin_packet(writer, bytes->len + PROBESD_MAX_TAG_SIZE + PROBESD_MAX_VARINT_SIZE);
    probesd_put_bytes(writer, PACKET_MACHINE_NAMES, bytes->data, bytes->len);
    probesd_end_packet(writer);
}

#include "formats/disclosure.h"

/* Root chooses what these hold, which may be any memory. */
static bool is_defined_at_run_time(const struct format *format)
{
    return format_is_probe(format) ||
           matches_any(format->group, "synthetic|user_events*|[ektu]probes|fprobes|tracepoints");
}

static bool is_physical_address(const struct field *field)
{
    return matches_any(field->type,
                       "phys_addr_t|dma_addr_t|resource_size_t|*pfn_t|p?d*val_t|pte*_t") ||
           matches_any(field->name,
                       "*pfn*|phys|phys_*|*paddr|pa|hpa|dma_addr|dma_handle|*pte|*pmd");
}

/* What a register holds, or what crosses a bus. */
static bool is_payload(const struct field *field)
{
    return field->shown_as != SHOWN_AS_SIGNED && field->shown_as != SHOWN_AS_UNSIGNED &&
           matches_any(field->name, "*val|*value|*data|data[0-9]|dword*|byte|r[abcd]x|[ar][0-9]");
}

bool field_is_public(const struct format *format, const struct field *field, uint32_t long_size)
{
    const bool is_syscall = matches_any(format->group, "syscalls|raw_syscalls");

    if (is_defined_at_run_time(format))
        return g_str_has_prefix(field->name, "__probe_") ||
               !fields_find(format->fields, field->name);
    switch (field_value_type(format, field, long_size).meaning) {
    case MEANS_NUMBER:
        return is_syscall || (!is_physical_address(field) && !is_payload(field));
    case MEANS_NUMBERS:
        return is_syscall;
    case MEANS_DEVICE:
    case MEANS_POINTER:
    case MEANS_CODE_ADDRESS:
    case MEANS_STRING_POINTER:
    case MEANS_NAME:
    case MEANS_MARKER:
    case MEANS_STACK:
    case MEANS_CPU_MASK:
    case MEANS_IP_ADDRESS:
    case MEANS_SOCKET_ADDRESS:
    case MEANS_HARDWARE_ADDRESS:
        return true;
    default:
        return false;
    }
}

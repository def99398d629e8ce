#include "formats/meaning.h"

#include <fnmatch.h>

/* `globs` are separated by '|'. */
static bool is_any_of(const char *text, const char *globs)
{
    char list[128];

    g_strlcpy(list, globs, sizeof list);
    for (char *rest = list, *glob; (glob = strsep(&rest, "|"));)
        if (fnmatch(glob, text, 0) == 0)
            return true;
    return false;
}

static bool is_integer_width(uint32_t size)
{
    return size == 1 || size == 2 || size == 4 || size == 8;
}

static uint32_t element_width(const struct field *field, uint32_t long_size)
{
    if (field->extent == EXTENT_FIXED && field->element_count &&
        field->size % field->element_count == 0)
        return field->size / field->element_count;
    if (is_any_of(field->type, "*[*]*"))
        return long_size;
    if (is_any_of(field->type, "*long long*|*[us]64|*int64_t"))
        return 8;
    if (is_any_of(field->type, "*short*|*[us]16|*int16_t"))
        return 2;
    if (is_any_of(field->type, "*long*|*size_t"))
        return long_size;
    return is_any_of(field->type, "*int|unsigned|*[us]32|*int32_t|pid_t") ? 4 : 1;
}

static enum meaning meaning_in_ftrace_group(const struct format *format, const struct field *field)
{
    if (strcmp(field->name, "caller") == 0)
        return MEANS_STACK;
    if (strcmp(format->name, "print") == 0)
        return MEANS_MARKER;
    if (strcmp(format->name, "bprint") == 0 && fields_find(format->fields, "fmt"))
        return MEANS_PRINTK_ARGUMENTS;
    return MEANS_BYTES;
}

static struct reading array_reading(const struct format *format, const struct field *field,
                                    uint32_t long_size)
{
    struct reading reading = {MEANS_BYTES, element_width(field, long_size), field->is_signed};

    if (strcmp(format->group, "ftrace") == 0 && is_any_of(field->name, "caller|buf"))
        reading.meaning = meaning_in_ftrace_group(format, field);
    else if (strcmp(format->group, "synthetic") == 0 &&
             is_any_of(field->type, "long|unsigned long"))
        reading.meaning = MEANS_STACK;
    else if (is_any_of(field->type, "char|const char") ||
             (reading.width == 1 && field->shown_as == SHOWN_AS_STRING))
        reading.meaning = MEANS_STRING;
    else if (strcmp(field->type, "cpumask_t") == 0 || (strcmp(field->type, "unsigned long") == 0 &&
                                                       is_any_of(field->name, "*cpus*|*cpumask*")))
        reading.meaning = MEANS_CPU_MASK;
    else if (field->shown_as == SHOWN_AS_IP_ADDRESS && field->extent == EXTENT_FIXED)
        reading.meaning = MEANS_IP_ADDRESS;
    else if (reading.width > 1 && is_integer_width(reading.width))
        reading.meaning = MEANS_NUMBERS;
    if (reading.meaning == MEANS_STACK)
        reading.width = long_size;
    return reading;
}

/* Every argument of a system call is stored as an unsigned long, whatever its declared type. */
static struct reading argument_reading(const struct field *field)
{
    if (is_any_of(
            field->type,
            "int|const int|pid_t|clockid_t|const clockid_t|key_t|key_serial_t|mqd_t|timer_t|__s32"))
        return (struct reading){MEANS_NUMBER, MIN(field->size, 4), true};
    return (struct reading){MEANS_NUMBER, field->size,
                            field->is_signed || is_any_of(field->type, "long|off_t|loff_t")};
}

/* Integers that hold a kernel address at times, by a survey of the events of Linux 6.1 and 6.12.
 * Others are left alone: hashes, flags and page table entries can look like addresses. */
static bool may_hold_address(const struct format *format, const struct field *field)
{
    static const struct {
        const char *groups;
        const char *names;
    } known[] = {
        {"*", "*addr|*address|*ptr|*_va|va|va_*|vstart|vend|virt|pc|*_pc|rip|*_rip"},
        {"error_report", "id"},
        {"kvm*", "far|hxfar|elr*|gva"},
        {"msr", "val"},
        {"page_pool", "netmem"},
        {"vmalloc|xen|hyperv", "start|end"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (is_any_of(format->group, known[i].groups) && is_any_of(field->name, known[i].names))
            return true;
    /* Pointers behind a typedef. */
    return is_any_of(field->type, "uintptr_t|fl_owner_t|netmem_ref|*_fn_t|*_func_t|*call_t");
}

static enum meaning meaning_of_long(const struct format *format, const struct field *field)
{
    const bool is_pointer = strchr(field->type, '*') != NULL;
    const bool may_be_address = is_pointer || strcmp(field->type, "unsigned long") == 0;

    if (is_any_of(
            field->type,
            "char [*]|const char [*]|char const [*]|const char [*] const|char[*]|const char[*]"))
        return MEANS_STRING_POINTER;
    /* The kernel prints the address of a fault as a symbol, but it is that of data. */
    if ((field->shown_as == SHOWN_AS_SYMBOL && strcmp(field->name, "address") != 0) ||
        (may_be_address &&
         is_any_of(field->name, "func|function|caller|call_site|callsite|ip|*_ip|__probe_func")))
        return MEANS_CODE_ADDRESS;
    if (is_pointer || field->shown_as == SHOWN_AS_POINTER || field->shown_as == SHOWN_AS_SYMBOL)
        return MEANS_POINTER;
    /* Only 64 bits have room to tell a kernel address from other numbers by its value. */
    const bool is_probe =
        fields_find(format->fields, "__probe_ip") || fields_find(format->fields, "__probe_func");
    if (field->size == 8 && !field->is_signed && (is_probe || may_hold_address(format, field)))
        return MEANS_POINTER;
    return MEANS_NUMBER;
}

struct reading field_reading(const struct format *format, const struct field *field,
                             uint32_t long_size)
{
    struct reading reading = {MEANS_NUMBER, field->size, field->is_signed};

    if (field->is_array)
        return array_reading(format, field, long_size);
    if (!is_integer_width(field->size))
        return (struct reading){MEANS_BYTES, 1, false};
    if (strcmp(format->group, "syscalls") == 0)
        return argument_reading(field);
    if (strcmp(field->type, "dev_t") == 0 && field->size == 4)
        reading.meaning = MEANS_DEVICE;
    else if (field->size == long_size)
        reading.meaning = meaning_of_long(format, field);
    reading.is_signed &= reading.meaning == MEANS_NUMBER;
    return reading;
}

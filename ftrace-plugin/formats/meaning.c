#include "formats/meaning.h"

#include <fnmatch.h>

static bool matches(const char *text, const char *glob, size_t length)
{
    char copy[NAME_MAX];
    const char last = glob[length - 1];

    /* Set-up asks this some ten thousand times, and the ends rule most out. */
    if ((g_ascii_isalnum(*glob) && *glob != *text) ||
        (g_ascii_isalnum(last) && (!*text || last != text[strlen(text) - 1])))
        return false;
    g_strlcpy(copy, glob, MIN(length + 1, sizeof copy));
    return fnmatch(copy, text, 0) == 0;
}

bool matches_any(const char *text, const char *globs)
{
    for (const char *end; *globs; globs = end + (*end == '|')) {
        end = strchrnul(globs, '|');
        if (matches(text, globs, (size_t)(end - globs)))
            return true;
    }
    return false;
}

bool format_is_probe(const struct format *format)
{
    return fields_find(format->fields, "__probe_ip") || fields_find(format->fields, "__probe_func");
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
    if (matches_any(field->type, "*[*]*"))
        return long_size;
    if (matches_any(field->type, "*long long*|*[us]64|*int64_t"))
        return 8;
    if (matches_any(field->type, "*short*|*[us]16|*int16_t"))
        return 2;
    if (matches_any(field->type, "*long*|*size_t"))
        return long_size;
    return matches_any(field->type, "*int|unsigned|*[us]32|*int32_t|pid_t") ? 4 : 1;
}

/* Nothing in a format tells a name from a message, so a string is a name only if it is called one.
 */
static enum meaning meaning_of_string(const struct format *format, const struct field *field)
{
    if (format_is(format, "ftrace/print"))
        return MEANS_MARKER;
    if (matches_any(field->name,
                    "*comm|*name|*path|*dev|device|disk|bdi|driver|parent|interp|rwbs|"
                    "type|kind|domain|timeline|workqueue|cgroup|thermal_zone|op_str") ||
        (strcmp(format->group, "block") == 0 && strcmp(field->name, "cmd") == 0))
        return MEANS_NAME;
    return MEANS_TEXT;
}

static enum meaning meaning_of_array(const struct format *format, const struct field *field,
                                     uint32_t width)
{
    if (strcmp(format->group, "ftrace") == 0 && strcmp(field->name, "caller") == 0)
        return MEANS_STACK;
    if (strcmp(format->group, "synthetic") == 0 && matches_any(field->type, "long|unsigned long"))
        return MEANS_STACK;
    if (format_is(format, "ftrace/bprint") && strcmp(field->name, "buf") == 0 &&
        fields_find(format->fields, "fmt"))
        return MEANS_PRINTK_ARGUMENTS;
    if (field->shown_as == SHOWN_AS_CPU_MASK || strcmp(field->type, "cpumask_t") == 0)
        return MEANS_CPU_MASK;
    if (field->shown_as == SHOWN_AS_IP_ADDRESS)
        return MEANS_IP_ADDRESS;
    if (field->shown_as == SHOWN_AS_SOCKET_ADDRESS)
        return MEANS_SOCKET_ADDRESS;
    if (field->shown_as == SHOWN_AS_MAC_ADDRESS)
        return MEANS_HARDWARE_ADDRESS;
    if (matches_any(field->type, "char|const char") ||
        (width == 1 && field->shown_as == SHOWN_AS_STRING))
        return meaning_of_string(format, field);
    if (strcmp(field->type, "unsigned long") == 0 && matches_any(field->name, "*cpus*|*cpumask*"))
        return MEANS_CPU_MASK;
    return width > 1 && is_integer_width(width) ? MEANS_NUMBERS : MEANS_BYTES;
}

static enum meaning meaning_of_long(const struct field *field)
{
    const bool is_pointer = strchr(field->type, '*') != NULL;

    if (matches_any(
            field->type,
            "char [*]|const char [*]|char const [*]|const char [*] const|char[*]|const char[*]"))
        return MEANS_STRING_POINTER;
    /* The kernel prints the address of a fault as a symbol, but it is that of data. */
    if (field->shown_as == SHOWN_AS_SYMBOL)
        return strcmp(field->name, "address") == 0 ? MEANS_POINTER : MEANS_CODE_ADDRESS;
    /* Probes, and older kernels, print code addresses as numbers. */
    if ((is_pointer || strcmp(field->type, "unsigned long") == 0) &&
        matches_any(field->name,
                    "func|function|caller|call_site|callsite|location|ip|*_ip|__probe_func"))
        return MEANS_CODE_ADDRESS;
    return is_pointer || field->shown_as == SHOWN_AS_POINTER ? MEANS_POINTER : MEANS_NUMBER;
}

/* Any word may hold an address, unless its format shows that it is flags or a signed quantity. In
 * 32 bits, where a quarter of all numbers look like addresses, it must be printed like one too. */
static bool may_be_address(const struct field *field, struct value_type type, uint32_t long_size)
{
    if (type.width != long_size || field_has_flags(field) || field->shown_as == SHOWN_AS_SIGNED)
        return false;
    if (long_size == sizeof(uint32_t))
        return matches_any(field->type, "unsigned long|uintptr_t") &&
               field->shown_as == SHOWN_AS_HEXADECIMAL;
    return !type.is_signed || field->shown_as == SHOWN_AS_HEXADECIMAL;
}

/* Every argument of a system call is stored as an unsigned long, whatever its declared type. */
static struct value_type type_of_argument(const struct field *field)
{
    const bool is_int = matches_any(
        field->type,
        "int|const int|pid_t|clockid_t|const clockid_t|key_t|key_serial_t|mqd_t|timer_t|__s32");
    const bool is_signed =
        is_int || field->is_signed || matches_any(field->type, "long|off_t|loff_t");

    return (struct value_type){MEANS_NUMBER, is_int ? MIN(field->size, 4) : field->size, is_signed,
                               !is_signed && field->size == sizeof(uint64_t)};
}

struct value_type field_value_type(const struct format *format, const struct field *field,
                                   uint32_t long_size)
{
    struct value_type type = {MEANS_NUMBER, field->size, field->is_signed, false};

    if (field->is_array) {
        type.width = element_width(field, long_size);
        type.meaning = meaning_of_array(format, field, type.width);
    } else if (!is_integer_width(field->size)) {
        return (struct value_type){MEANS_BYTES, 1, false, false};
    } else if (strcmp(format->group, "syscalls") == 0) {
        return type_of_argument(field);
    } else if (strcmp(field->type, "dev_t") == 0 && field->size == 4) {
        type.meaning = MEANS_DEVICE;
    } else if (field->size == long_size) {
        type.meaning = meaning_of_long(field);
    }
    const bool is_numeric = type.meaning == MEANS_NUMBER || type.meaning == MEANS_NUMBERS;
    type.width = type.meaning == MEANS_STACK ? long_size : type.width;
    /* No count has its top bit set, so a word that is printed with a sign has one. */
    type.is_signed |= field->shown_as == SHOWN_AS_SIGNED && type.width == sizeof(uint64_t);
    type.is_signed &= is_numeric;
    type.may_be_address = is_numeric && may_be_address(field, type, long_size);
    return type;
}

bool points_to_percpu(const struct format *format, const struct field *field)
{
    return strcmp(format->group, "percpu") == 0 ||
           matches_any(field->type, "*__percpu*|*__seg_?s*");
}

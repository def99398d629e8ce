#include "formats/filter.h"

#include "formats/event_type.h"
#include "formats/machine_names.h"
#include "lib/nearest.h"
#include "trace_fields.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <probesd/pointer_hash.h>
#include <sys/sysmacros.h>

#define SPACES " \t\r\n"
#define WORD_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

enum {
    MINOR_BITS = 20,
};

/* FIELD OPERATOR VALUE, and where its translation goes. */
struct comparison {
    const Format *format;
    const struct field *field;
    const char *relation;
    const char *value;
    GString *result;
    GError **error;
};

static bool is_equality(const struct comparison *comparison)
{
    return strcmp(comparison->relation, "==") == 0 || strcmp(comparison->relation, "!=") == 0;
}

static bool put_text(const struct comparison *comparison, const char *value)
{
    g_string_append_printf(comparison->result, "%s %s %s", comparison->field->name,
                           comparison->relation, value);
    return true;
}

/* The kernel refuses a number that is outside the range of the field's sign. */
static void append_number(GString *text, const struct field *field, uint64_t bits)
{
    const uint64_t mask = field_mask(field);

    if (field->is_signed && (bits & mask) > mask >> 1)
        g_string_append_printf(text, "%" PRId64, (int64_t)(bits | ~mask));
    else
        g_string_append_printf(text, "%#" PRIx64, bits & mask);
}

static bool put_number(const struct comparison *comparison, uint64_t bits)
{
    put_text(comparison, "");
    append_number(comparison->result, comparison->field, bits);
    return true;
}

/* The kernel cannot compare part of a field, but it can test each bit. */
static bool put_masked(const struct comparison *comparison, uint64_t bits, uint64_t mask)
{
    const struct field *field = comparison->field;
    GString *result = comparison->result;

    if (!is_equality(comparison) || mask == field_mask(field))
        return put_number(comparison, bits);
    g_string_append_printf(result, "%s(!(%s & ", *comparison->relation == '!' ? "!" : "",
                           field->name);
    append_number(result, field, mask & ~bits);
    g_string_append_c(result, ')');
    for (; bits; bits &= bits - 1) {
        g_string_append_printf(result, " && %s & ", field->name);
        append_number(result, field, bits & -bits);
    }
    g_string_append_c(result, ')');
    return true;
}

static bool parse_number(const char *text, uint64_t *number)
{
    char *end;

    *number = g_ascii_strtoull(text, &end, 0);
    return end != text && !*end;
}

static bool fail_for_name(const struct comparison *comparison, const char *name)
{
    const GPtrArray *tables = comparison->field->tables;
    g_autoptr(GPtrArray) known = g_ptr_array_new();

    for (guint i = 0; i < tables->len; i++) {
        const Pftrace__NameTable *table = tables->pdata[i];

        for (size_t j = 0; j < table->n_names; j++)
            g_ptr_array_add(known, table->names[j]->name);
    }
    g_autofree char *advice = suggest_name(
        name, known, known->len ? "--list-events -v shows its names" : "give a number");
    return fail(comparison->error, EINVAL, "%s of %s has no value \"%s\"%s",
                comparison->field->name, comparison->format->name, name, advice);
}

/* Names and numbers, joined by bars; but the plus of a preempted thread follows without one. */
static bool put_names(const struct comparison *comparison)
{
    const struct field *field = comparison->field;
    g_autoptr(GString) joined = g_string_new(comparison->value);
    uint64_t bits = 0;
    uint64_t mask = 0;

    if (field_find_name(field, joined->str, &bits))
        g_string_truncate(joined, 0);
    if (joined->len > 1 && g_str_has_suffix(joined->str, "+"))
        g_string_insert_c(joined, (gssize)joined->len - 1, '|');
    for (char *rest = joined->len ? joined->str : NULL, *part; (part = strsep(&rest, "|"));) {
        uint64_t value;

        if (!field_find_name(field, part, &value)) {
            if (!parse_number(part, &value))
                return fail_for_name(comparison, part);
            mask = field_mask(field);
        }
        bits |= value;
    }
    for (guint i = 0; i < field->tables->len; i++)
        mask |= ((const Pftrace__NameTable *)field->tables->pdata[i])->mask;
    return put_masked(comparison, bits, mask);
}

/* MAJOR,MINOR or MAJOR:MINOR. A number that is too small to have a major part in the kernel's
 * encoding is in that of st_dev. */
static bool put_device(const struct comparison *comparison)
{
    char *end;
    const uint64_t first = g_ascii_strtoull(comparison->value, &end, 0);
    uint64_t second;

    if (!*end && first >> MINOR_BITS)
        return put_text(comparison, comparison->value);
    if (!*end)
        return put_number(comparison, (uint64_t)major(first) << MINOR_BITS | minor(first));
    if (end == comparison->value || !strchr(",:", *end) || !parse_number(end + 1, &second) ||
        first >> (32 - MINOR_BITS) || second >> MINOR_BITS)
        return fail(comparison->error, EINVAL, "\"%s\" is no device; write it as MAJOR,MINOR",
                    comparison->value);
    return put_number(comparison, first << MINOR_BITS | second);
}

static bool put_ip_address(const struct comparison *comparison)
{
    uint32_t address;

    if (comparison->field->size != sizeof address || comparison->field->extent != EXTENT_FIXED)
        return fail(comparison->error, EINVAL,
                    "the kernel can test only IPv4 addresses, and %s of %s is not one",
                    comparison->field->name, comparison->format->name);
    if (inet_pton(AF_INET, comparison->value, &address) != 1)
        return fail(comparison->error, EINVAL, "\"%s\" is no IPv4 address", comparison->value);
    return put_number(comparison, address);
}

static bool put_syscall(const struct comparison *comparison)
{
    const enum architecture architecture = architecture_of_kernel();

    for (size_t i = 0; i < syscall_count; i++)
        if (strcmp(syscall_table[i].name, comparison->value) == 0 &&
            syscall_table[i].numbers[architecture] != NO_SYSCALL)
            return put_number(comparison, (uint64_t)syscall_table[i].numbers[architecture]);
    return fail_for_name(comparison, comparison->value);
}

static bool put_error(const struct comparison *comparison)
{
    for (int number = 1; number <= MAX_NAMED_ERROR; number++)
        if (g_strcmp0(error_name(number), comparison->value + (*comparison->value == '-')) == 0)
            return put_number(comparison, (uint64_t)-number);
    return fail_for_name(comparison, comparison->value);
}

/* An int argument fills half of its word, and the caller may have left either sign in the rest. */
static bool put_negative_argument(const struct comparison *comparison, uint64_t number)
{
    if (!is_equality(comparison))
        return put_number(comparison, number);
    g_string_append_c(comparison->result, '(');
    put_number(comparison, number);
    g_string_append(comparison->result, *comparison->relation == '!' ? " && " : " || ");
    put_number(comparison, (uint32_t)number);
    g_string_append_c(comparison->result, ')');
    return true;
}

static bool put_given_number(const struct comparison *comparison, uint64_t number)
{
    const struct field *field = comparison->field;
    const struct value_type type = field_value_type(comparison->format, field, sizeof(long));

    if (type.meaning == MEANS_POINTER && is_equality(comparison) &&
        number / PROBESD_HASHED_POINTER == 1)
        return fail(comparison->error, EINVAL,
                    "%s is a hashed pointer, which differs in each session; record with "
                    "--raw-pointers to see the address",
                    comparison->value);
    if (*comparison->value == '-' && type.is_signed && !field->is_signed)
        return type.width < field->size ? put_negative_argument(comparison, number)
                                        : put_number(comparison, number);
    /* A signed field that is shown in hexadecimal has no sign. */
    if (field->is_signed && g_str_has_prefix(comparison->value, "0x") &&
        number <= field_mask(field))
        return put_number(comparison, number);
    return put_text(comparison, comparison->value);
}

static void append_quoted(GString *text, const char *value)
{
    const char quote = strchr(value, '"') ? '\'' : '"';

    g_string_append_printf(text, "%c%s%c", quote, value, quote);
}

static bool put_comparison(const struct comparison *comparison)
{
    const struct field *field = comparison->field;
    const char *value = comparison->value;
    const enum meaning meaning = field_value_type(comparison->format, field, sizeof(long)).meaning;
    const int kind = field_kind(comparison->format, field, sizeof(long));
    uint64_t number;

    if (meaning == MEANS_DEVICE)
        return put_device(comparison);
    if (kind == FIELD_KIND_TEXT ||
        (strstr(field->type, "char *") && !parse_number(value, &number))) {
        put_text(comparison, "");
        append_quoted(comparison->result, value);
        return true;
    }
    if (parse_number(value, &number))
        return put_given_number(comparison, number);
    if (meaning == MEANS_CODE_ADDRESS) {
        g_string_append_printf(comparison->result, "%s.function %s %.*s", field->name,
                               comparison->relation, (int)strcspn(value, "+"), value);
        return true;
    }
    if (kind == FIELD_KIND_CHARACTER && strlen(value) == 1)
        return put_number(comparison, (guchar)*value);
    return (kind == FIELD_KIND_IP_ADDRESS ? put_ip_address
            : kind == FIELD_KIND_SYSCALL  ? put_syscall
            : kind == FIELD_KIND_RESULT   ? put_error
                                          : put_names)(comparison);
}

static bool fail_for_field(const Format *format, const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (guint i = 0; i < format->fields->len; i++)
        g_ptr_array_add(names, format_field(format, i)->name);
    const char *nearest = nearest_name(name, (const char *const *)names->pdata, names->len);
    g_ptr_array_add(names, (void *)"common_pid");
    g_ptr_array_add(names, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)names->pdata);
    g_autofree char *guess = nearest ? g_strdup_printf("did you mean \"%s\"? It", nearest) : NULL;
    return fail(error, ENOENT, "%s/%s has no field \"%s\"; %s has %s", format->group, format->name,
                name, guess ? guess : "it", list);
}

/* Returns the end of the value at `at`. A bar can be part of a bare one, but not two bars. */
static const char *end_of_value(const char *at)
{
    const char *close = *at == '"' || *at == '\'' ? strchr(at + 1, *at) : NULL;

    if (close)
        return close + 1;
    while (*at && !strchr(SPACES ")", *at) && !(strchr("&|", *at) && at[1] == *at))
        at++;
    return at;
}

/* Translates the comparison at `at`, and returns its end or NULL. */
static const char *take_comparison(const Format *format, const char *at, GString *result,
                                   GError **error)
{
    g_autofree char *name = g_strndup(at, strspn(at, WORD_CHARACTERS));
    const char *name_end = at + strspn(at, WORD_CHARACTERS ".");
    const char *relation_start = name_end + strspn(name_end, SPACES);
    g_autofree char *relation = g_strndup(relation_start, strspn(relation_start, "=!<>&~"));
    const char *start = relation_start + strlen(relation);
    start += strspn(start, SPACES);
    const char *end = end_of_value(start);
    const bool is_quoted = end - start > 1 && strchr("\"'", *start) && end[-1] == *start;
    g_autofree char *value = g_strndup(start + is_quoted, (size_t)(end - start - 2L * is_quoted));
    const struct comparison comparison = {
        format, format_find(format, name), relation, value, result, error};

    /* The kernel gives these to every event. */
    const bool is_thread_name = matches_any(name, "comm|COMM|common_comm");
    if (!comparison.field && !is_thread_name && *relation &&
        !matches_any(name, "cpu|CPU|common_cpu|*stacktrace|*STACKTRACE")) {
        fail_for_field(format, name, error);
        return NULL;
    }
    const bool is_plain = *relation && *value && name_end == at + strlen(name) &&
                          !g_str_has_prefix(value, "CPUS{") &&
                          (is_quoted || !strchr("\"'", *start));
    if (is_plain && !comparison.field && is_thread_name)
        append_quoted(g_string_append_len(result, at, start - at), value);
    else if (!is_plain || !comparison.field || (is_quoted && strchr(comparison.field->type, '*')))
        g_string_append_len(result, at, end - at);
    else if (!put_comparison(&comparison))
        return NULL;
    return end;
}

char *filter_translate(const Format *format, const char *condition, GError **error)
{
    g_autoptr(GString) result = g_string_new(NULL);

    while (*condition) {
        if (!strchr(WORD_CHARACTERS, *condition))
            g_string_append_c(result, *condition++);
        else if (!(condition = take_comparison(format, condition, result, error)))
            return NULL;
    }
    return g_string_free(g_steal_pointer(&result), false);
}

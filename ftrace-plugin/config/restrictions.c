#include "config/restrictions.h"

#include "config/options.h"
#include "formats/disclosure.h"
#include "formats/format_file.h"
#include "tracefs/claim.h"

/* Each holds up the daemon's event loop while the kernel makes and removes it. */
enum {
    MAX_EVENT_TRIGGERS = 4,
    MAX_PROBES = 32,
};

/* Any word is hashed if it holds an address, but one that is printed in decimal is a quantity, and
 * a system call's comes from the caller. */
static bool field_is_address(const struct format *format, const struct field *field)
{
    const struct value_type type = field_value_type(format, field, sizeof(long));

    return type.meaning == MEANS_POINTER || type.meaning == MEANS_CODE_ADDRESS ||
           type.meaning == MEANS_STRING_POINTER ||
           (type.may_be_address && field->shown_as != SHOWN_AS_UNSIGNED &&
            strcmp(format->group, "syscalls") != 0);
}

bool may_set_up(const struct probesd_source *source, GError **error)
{
    const struct probesd_value *config = ftrace_config(source);

    if (!source->is_restricted)
        return true;
    if (probesd_get(config, "event_triggers")->count > MAX_EVENT_TRIGGERS ||
        probesd_get(config, "kprobe_events")->count > MAX_PROBES)
        return fail(error, EINVAL, "only root may have over %d event_triggers or %d probes",
                    MAX_EVENT_TRIGGERS, MAX_PROBES);
    PROBESD_FOR_EACH (entry, config, "kprobe_events")
        if (g_ascii_isdigit(*probesd_get_string(entry, "probe")))
            return fail(error, EINVAL, "only root may probe an address; name the function");
    return true;
}

static bool is_hidden(const struct format *format, const char *word)
{
    const struct field *field = format ? fields_find(format->fields, word) : NULL;

    /* The kernel follows a system call's char pointer into the caller's memory, and .function
     * compares any number with a symbol's address. */
    if (field && (field_is_address(format, field) || strstr(field->type, "char *") ||
                  !field_is_public(format, field, sizeof(long))))
        return true;
    return strcmp(word, "function") == 0 || strcmp(word, "ustring") == 0 ||
           g_str_has_prefix(word, "__probe");
}

bool may_test(const struct probesd_source *source, int tracefs, const char *event, const char *text,
              GError **error)
{
    if (!source->is_restricted)
        return true;
    /* A probe has no format yet, and no fields but its addresses. */
    struct format *format = claim_has_prefix(event) ? NULL : read_format(tracefs, event, error);
    bool ok = format || claim_has_prefix(event);
    /* Quoted words too, so that nothing hangs on parsing just as the kernel does. */
    g_autofree char *plain =
        g_strcanon(g_strdup(text), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_", ' ');
    g_auto(GStrv) words = g_strsplit(plain, " ", -1);

    for (char **word = words; ok && *word; word++)
        if (is_hidden(format, *word))
            ok = fail(error, EINVAL,
                      "only root may test \"%s\" in %s: it would reveal what the trace hides",
                      *word, event);
    g_clear_pointer(&format, format_free);
    return ok;
}

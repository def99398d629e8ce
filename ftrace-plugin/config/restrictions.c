#include "config/restrictions.h"

#include "config/options.h"
#include "formats/meaning.h"
#include "formats/translation.h"
#include "tracefs/claim.h"

/* Each holds up the daemon's event loop while the kernel makes and removes it. */
enum {
    MAX_EVENT_TRIGGERS = 4,
    MAX_PROBES = 32,
};

static bool is_restricted(const struct probesd_source *source)
{
    return source->size > offsetof(struct probesd_source, is_restricted) && source->is_restricted;
}

bool field_is_address(const struct format *format, const struct field *field)
{
    const enum meaning meaning = field_reading(format, field, field->size).meaning;

    return meaning == MEANS_POINTER || meaning == MEANS_CODE_ADDRESS ||
           meaning == MEANS_STRING_POINTER;
}

bool may_set_up(const struct probesd_source *source, GError **error)
{
    const struct probesd_value *config = ftrace_config(source);

    if (!is_restricted(source))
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
    if (field && (field_is_address(format, field) || strstr(field->type, "char *")))
        return true;
    return strcmp(word, "function") == 0 || strcmp(word, "ustring") == 0 ||
           g_str_has_prefix(word, "__probe");
}

bool may_test(const struct probesd_source *source, int tracefs, const char *event, const char *text,
              GError **error)
{
    if (!is_restricted(source))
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
                      "only root may test \"%s\" in %s: it would reveal an address, or what "
                      "is there",
                      *word, event);
    g_clear_pointer(&format, format_free);
    return ok;
}

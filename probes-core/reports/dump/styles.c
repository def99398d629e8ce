#include "reports/dump/styles.h"

#include <fnmatch.h>

/* Both are globs, separated by '|'. The first row that matches holds. */
static const struct {
    const char *events;
    const char *fields;
    enum field_shape shape;
} field_shapes[] = {
    {"sched_switch", "prev_state", SHOWN_AS_STATE},
    {"sys_enter|sys_exit", "id", SHOWN_AS_SYSCALL},
    {"softirq_entry|softirq_exit|softirq_raise", "vec", SHOWN_AS_SOFTIRQ},
    {"kprobe_event", "type", SHOWN_AS_KPROBE_TYPE},
    {"kernel_stack|user_stack", "caller", SHOWN_AS_STACK},
    {"print", "buf", SHOWN_AS_MARKER},
    {"*", "dev|s_dev|old_dev", SHOWN_AS_DEVICE},
    {"*", "timer|hrtimer", SHOWN_IN_HEX},
    {"*", "*time*|now|*expires|*_ns|*_ts|*clock*", SHOWN_IN_DECIMAL},
    {"*", "args|*flags|*addr|*address|*ptr|ip|*_ip|pfn|*mask|call_site|func|function",
     SHOWN_IN_HEX},
};

static bool is_any_of(const char *text, const char *list)
{
    g_auto(GStrv) globs = g_strsplit(list, "|", -1);

    for (char **glob = globs; *glob; glob++)
        if (fnmatch(*glob, text, 0) == 0)
            return true;
    return false;
}

enum field_shape field_shape_of(const struct layout *layout, const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(field_shapes); i++)
        if (is_any_of(layout->name, field_shapes[i].events) &&
            is_any_of(name, field_shapes[i].fields))
            return field_shapes[i].shape;
    return SHOWN_PLAINLY;
}

static void clear_field_style(void *style)
{
    g_free(((struct field_style *)style)->label.text);
}

struct event_style *event_style_new(const struct layout *layout)
{
    struct event_style *style = g_new0(struct event_style, 1);

    style->layout = layout;
    style->shape = strcmp(layout->name, "funcgraph_entry") == 0  ? SHAPE_CALL
                   : strcmp(layout->name, "funcgraph_exit") == 0 ? SHAPE_RETURN
                                                                 : SHAPE_PLAIN;
    style->fields = g_array_new(false, true, sizeof(struct field_style));
    g_array_set_clear_func(style->fields, clear_field_style);
    return style;
}

void event_style_free(void *data)
{
    struct event_style *style = data;

    if (!style)
        return;
    g_array_unref(style->fields);
    g_free(style->label.text);
    g_free(style);
}

const char *field_word(enum field_shape shape, struct dialect dialect, uint64_t number)
{
    switch (shape) {
    case SHOWN_AS_STATE:
        return state_word(dialect, number);
    case SHOWN_AS_SYSCALL:
        return syscall_word(dialect, number);
    case SHOWN_AS_SOFTIRQ:
        return softirq_word(number);
    case SHOWN_AS_KPROBE_TYPE:
        return kprobe_word(number);
    default:
        return NULL;
    }
}

void trim_marker(struct trace_field *field)
{
    /* probesd puts this before plain text, so that Perfetto shows it. */
    static const char instant[] = "I|0|";
    const size_t prefix_size = sizeof instant - 1;

    if (field->size && field->text[field->size - 1] == '\n')
        field->size--;
    if (field->size < prefix_size || memcmp(field->text, instant, prefix_size) != 0)
        return;
    field->text += prefix_size;
    field->size -= prefix_size;
    /* And a space too, where Perfetto would find no name. */
    if (field->size && *field->text == ' ' && (field->size == 1 || field->text[1] == '|')) {
        field->text++;
        field->size--;
    }
}

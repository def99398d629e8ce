#include "model/slices.h"

#include "model/pairs.h"
#include "reader/fields.h"

enum {
    MAX_DEPTH = 1024,
    KPROBE_ENTRY = 1,
    KPROBE_RETURN = 2,
};

/* The fields that matter, in a type of event. */
struct slice_fields {
    bool is_known;
    const struct trace_field_type *marker, *name, *edge, *duration;
};

struct slices {
    const struct trace_facts *facts;
    GArray *fields; /* by the index of the type */
    /* These three hold struct slice_stack. */
    GHashTable *tracks;  /* by the track's index */
    GHashTable *markers; /* by thread */
    GHashTable *calls;   /* by thread */
    struct pairs *async_markers;
    uint64_t unfinished;
    struct open_slice opened;
    struct slice ended;
};

void slice_stack_clear(struct slice_stack *stack)
{
    g_clear_pointer(&stack->open, g_array_unref);
}

static struct open_slice open_slice_of(uint64_t time, struct wire name)
{
    struct open_slice slice = {.start = time, .name_size = MIN(wire_size(name), sizeof slice.name)};

    if (slice.name_size)
        memcpy(slice.name, name.at, slice.name_size);
    return slice;
}

static void push(struct slice_stack *stack, uint64_t time, struct wire name)
{
    const struct open_slice slice = open_slice_of(time, name);

    if (!stack->open)
        stack->open = g_array_new(false, false, sizeof slice);
    if (stack->open->len < MAX_DEPTH)
        g_array_append_val(stack->open, slice);
    else
        stack->too_deep++;
}

static bool pop(struct slice_stack *stack, struct open_slice *ended)
{
    if (!stack->open || !stack->open->len)
        return false;
    if (stack->too_deep) {
        stack->too_deep--;
        return false;
    }
    *ended = g_array_index(stack->open, struct open_slice, stack->open->len - 1);
    g_array_set_size(stack->open, stack->open->len - 1);
    return true;
}

/* Takes the next argument if it is a number of that name. */
static bool take_number(struct wire *arguments, const char *wanted, uint64_t *number)
{
    struct wire rest = *arguments;
    struct wire name;
    struct trace_field value;

    if (!track_point_next_argument(&rest, &name, &value) || !wire_is(name, wanted) || value.text)
        return false;
    *arguments = rest;
    *number = value.number;
    return true;
}

bool slice_stack_note(struct slice_stack *stack, uint64_t time, const struct track_point *point,
                      struct open_slice *ended)
{
    uint64_t duration;

    if (point->type == POINT_BEGIN)
        push(stack, time, point->name);
    if (point->type != POINT_END)
        return false;
    if (stack->open && stack->open->len)
        return pop(stack, ended);
    /* A configured span is written when it ends, and its beginning is for Perfetto alone. */
    if (!take_number(&(struct wire){point->arguments.at, point->arguments.end}, "duration_ns",
                     &duration) ||
        duration > time)
        return false;
    *ended = open_slice_of(time - duration, point->name);
    return true;
}

static void free_stack(void *stack)
{
    slice_stack_clear(stack);
    g_free(stack);
}

struct slices *slices_new(const struct trace_facts *facts)
{
    struct slices *slices = g_new(struct slices, 1);

    *slices = (struct slices){
        .facts = facts,
        .fields = g_array_new(false, true, sizeof(struct slice_fields)),
        .tracks = g_hash_table_new_full(NULL, NULL, NULL, free_stack),
        .markers = g_hash_table_new_full(NULL, NULL, NULL, free_stack),
        .calls = g_hash_table_new_full(NULL, NULL, NULL, free_stack),
        .async_markers = pairs_new(sizeof(struct open_slice), PAIRS_ON_ANY_CPU),
    };
    return slices;
}

void slices_free(struct slices *slices)
{
    g_array_unref(slices->fields);
    g_hash_table_unref(slices->tracks);
    g_hash_table_unref(slices->markers);
    g_hash_table_unref(slices->calls);
    pairs_free(slices->async_markers);
    g_free(slices);
}

static struct slice_stack *stack_of(GHashTable *stacks, uint32_t key)
{
    struct slice_stack *stack = g_hash_table_lookup(stacks, GUINT_TO_POINTER(key));

    if (!stack) {
        stack = g_new0(struct slice_stack, 1);
        g_hash_table_insert(stacks, GUINT_TO_POINTER(key), stack);
    }
    return stack;
}

/* Of the slice in `opened`. */
static const struct slice *finish(struct slices *slices, int32_t thread, uint64_t time)
{
    slices->unfinished -= slices->unfinished > 0;
    slices->ended = (struct slice){.name = wire_of(slices->opened.name, slices->opened.name_size),
                                   .thread = MAX(thread, 0),
                                   .start = slices->opened.start,
                                   .end = time};
    return &slices->ended;
}

static const struct slice *note_point(struct slices *slices, const struct trace_record *record)
{
    const struct track_point *point = &record->point;
    struct wire arguments = point->arguments;
    uint64_t thread =
        (uint64_t)(point->track->thread ? point->track->thread : point->track->process);

    slices->unfinished += point->type == POINT_BEGIN;
    if (point->type > POINT_END || !slice_stack_note(stack_of(slices->tracks, point->track->index),
                                                     record->time, point, &slices->opened))
        return NULL;
    if (take_number(&arguments, "duration_ns", &(uint64_t){0})) {
        slices->unfinished++;
        take_number(&arguments, "thread", &thread);
    }
    finish(slices, (int32_t)thread, record->time);
    slices->ended.arguments = arguments;
    return &slices->ended;
}

static struct wire take_part(struct wire *text)
{
    const uint8_t *bar = memchr(text->at, '|', wire_size(*text));
    const struct wire part = {text->at, bar ? bar : text->end};

    text->at = bar ? bar + 1 : text->end;
    return part;
}

static uint64_t hash_text(uint64_t hash, struct wire text)
{
    for (; text.at < text.end; text.at++)
        hash = (hash ^ *text.at) * UINT64_C(0x100000001b3);
    return hash;
}

/* S|pid|name|cookie ends with F|pid|name|cookie, and G|pid|track|name|cookie with
 * H|pid|track|cookie or H|pid|track|name|cookie. */
static const struct slice *note_async_marker(struct slices *slices,
                                             const struct kernel_event *event, uint8_t letter,
                                             struct wire rest)
{
    const bool has_track = letter == 'G' || letter == 'H';
    const struct wire process = take_part(&rest);
    const struct wire first = take_part(&rest);
    const struct wire second = take_part(&rest);
    const struct wire cookie = has_track && wire_size(rest) ? rest : second;
    const struct pair_key key = {hash_text(hash_text(has_track, process) + 1, first),
                                 hash_text(1, cookie)};

    if (letter == 'S' || letter == 'G') {
        *(struct open_slice *)pairs_begin(slices->async_markers, key) =
            open_slice_of(event->time, has_track ? second : first);
        slices->unfinished++;
        return NULL;
    }
    const struct open_slice *opened = pairs_end(slices->async_markers, key);
    if (!opened)
        return NULL;
    slices->opened = *opened;
    return finish(slices, event->pid, event->time);
}

/* In atrace's forms. */
static const struct slice *note_marker(struct slices *slices, const struct kernel_event *event,
                                       struct wire text)
{
    while (wire_size(text) && (text.end[-1] == '\n' || !text.end[-1]))
        text.end--;
    if (!wire_size(text))
        return NULL;
    const struct wire form = take_part(&text);
    const uint8_t letter = wire_size(form) == 1 ? *form.at : 0;

    if (letter == 'E')
        return pop(stack_of(slices->markers, (uint32_t)event->pid), &slices->opened)
                   ? finish(slices, event->pid, event->time)
                   : NULL;
    if (letter == 'B' && wire_size(take_part(&text))) {
        push(stack_of(slices->markers, (uint32_t)event->pid), event->time, text);
        slices->unfinished++;
    }
    return letter && strchr("SFGH", letter) ? note_async_marker(slices, event, letter, text) : NULL;
}

/* A trace with a scope has the duration of each call whose entry is known. In others, a return
 * belongs to the latest entry of its function, and the calls within that have lost theirs. */
static const struct slice *note_call(struct slices *slices, const struct kernel_event *event,
                                     const struct slice_fields *fields)
{
    const struct wire name = field_text(event, fields->name);
    const uint64_t edge = field_number(event, fields->edge);
    struct slice_stack *stack = stack_of(slices->calls, (uint32_t)event->pid);
    struct open_slice wanted = open_slice_of(event->time, name);
    struct trace_field duration;

    slices->unfinished += edge == KPROBE_ENTRY;
    if (edge == KPROBE_ENTRY && !slices->facts->scope)
        push(stack, event->time, name);
    if (edge != KPROBE_RETURN)
        return NULL;
    if (field_read(event, fields->duration, &duration) && duration.number <= event->time) {
        pop(stack, &slices->opened);
        slices->opened.start = event->time - duration.number;
        finish(slices, event->pid, event->time);
        slices->ended.name = name;
        return &slices->ended;
    }
    for (guint i = stack->open && !stack->too_deep ? stack->open->len : 0; i-- > 0;) {
        slices->opened = g_array_index(stack->open, struct open_slice, i);
        if (memcmp(slices->opened.name, wanted.name, sizeof wanted.name) == 0) {
            g_array_set_size(stack->open, i);
            return finish(slices, event->pid, event->time);
        }
    }
    stack->too_deep -= stack->too_deep > 0;
    return NULL;
}

static const struct slice *note_event(struct slices *slices, const struct kernel_event *event)
{
    const struct trace_event_type *type = event->type;

    if (type->index >= slices->fields->len)
        g_array_set_size(slices->fields, type->index + 1);
    struct slice_fields *fields = &g_array_index(slices->fields, struct slice_fields, type->index);
    if (!fields->is_known)
        *fields = (struct slice_fields){
            true, strcmp(type->name, "print") == 0 ? type_find_field(type, "buf") : NULL,
            type_find_field(type, "name"), type_find_field(type, "type"),
            type_find_field(type, "duration_ns")};
    if (type->form != TRACE_FORM_KPROBE)
        return fields->marker ? note_marker(slices, event, field_text(event, fields->marker))
                              : NULL;
    const struct slice *call = note_call(slices, event, fields);
    slices->ended.is_call = true;
    return call;
}

const struct slice *slices_note(struct slices *slices, const struct trace_record *record)
{
    if (record->kind == RECORD_EVENT)
        return note_event(slices, record->event);
    if (record->kind == RECORD_POINT)
        return note_point(slices, record);
    /* What is missing may be an end and the next beginning. */
    if (record->kind == RECORD_GAP || record->kind == RECORD_GAP_START) {
        g_hash_table_remove_all(slices->markers);
        g_hash_table_remove_all(slices->calls);
        pairs_note(slices->async_markers, record);
    } else if (record->kind == RECORD_LOSS && record->loss.cpu < 0) {
        g_hash_table_remove_all(slices->tracks);
    }
    return NULL;
}

uint64_t slices_unfinished(const struct slices *slices)
{
    return slices->unfinished;
}

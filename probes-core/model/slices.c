#include "model/slices.h"

enum {
    DEEPEST = 256
};

void slice_stack_clear(struct slice_stack *stack)
{
    g_clear_pointer(&stack->open, g_array_unref);
}

static void begin(struct slice_stack *stack, uint64_t time, struct wire name)
{
    struct open_slice slice = {.start = time, .name_size = MIN(wire_size(name), sizeof slice.name)};

    if (!stack->open)
        stack->open = g_array_new(false, false, sizeof slice);
    if (slice.name_size)
        memcpy(slice.name, name.at, slice.name_size);
    if (stack->open->len < DEEPEST)
        g_array_append_val(stack->open, slice);
    else
        stack->too_deep++;
}

bool slice_stack_note(struct slice_stack *stack, uint64_t time, const struct track_point *point,
                      struct open_slice *ended)
{
    if (point->type == POINT_BEGIN)
        begin(stack, time, point->name);
    if (point->type != POINT_END || !stack->open || !stack->open->len)
        return false;
    if (stack->too_deep) {
        stack->too_deep--;
        return false;
    }
    *ended = g_array_index(stack->open, struct open_slice, stack->open->len - 1);
    g_array_set_size(stack->open, stack->open->len - 1);
    return true;
}

#include "probes/call_stacks.h"

struct call_stack {
    uint64_t goroutine;
    int32_t owner;
    GQueue calls;
};

static guint hash_stack(const void *data)
{
    const struct call_stack *stack = data;

    return g_int64_hash(&stack->goroutine) + (guint)stack->owner;
}

static gboolean is_same_stack(const void *left, const void *right)
{
    const struct call_stack *a = left;
    const struct call_stack *b = right;

    return a->goroutine == b->goroutine && a->owner == b->owner;
}

GHashTable *call_stacks_new(void)
{
    return g_hash_table_new_full(hash_stack, is_same_stack, g_free, NULL);
}

static struct call_stack *find(GHashTable *stacks, const struct call_frame *frame)
{
    return g_hash_table_lookup(
        stacks, &(struct call_stack){.goroutine = frame->goroutine, .owner = frame->owner});
}

static struct stacked_call *top_of(const struct call_stack *stack)
{
    return (struct stacked_call *)stack->calls.tail;
}

static void take_off(struct stacked_call *call)
{
    g_queue_unlink(&call->stack->calls, &call->link);
    call->stack = NULL;
}

void call_stacks_push(GHashTable *stacks, const struct call_frame *frame, struct stacked_call *call)
{
    struct call_stack *stack = find(stacks, frame);

    if (!stack) {
        stack = g_new(struct call_stack, 1);
        *stack = (struct call_stack){.goroutine = frame->goroutine, .owner = frame->owner};
        g_hash_table_add(stacks, stack);
    }
    /* At the same depth and for the same caller, it is a tail call. */
    while (top_of(stack) &&
           (top_of(stack)->depth > frame->depth ||
            (top_of(stack)->depth == frame->depth && top_of(stack)->caller != frame->caller)))
        take_off(top_of(stack));
    call->stack = stack;
    call->depth = frame->depth;
    call->caller = frame->caller;
    g_queue_push_tail_link(&stack->calls, &call->link);
}

void call_stacks_return(GHashTable *stacks, struct stacked_call *call)
{
    while (call->stack && top_of(call->stack) != call)
        take_off(top_of(call->stack));
    call_stacks_remove(stacks, call);
}

void call_stacks_remove(GHashTable *stacks, struct stacked_call *call)
{
    struct call_stack *stack = call->stack;

    if (!stack)
        return;
    take_off(call);
    if (!stack->calls.length)
        g_hash_table_remove(stacks, stack);
}

const GList *call_stacks_top(GHashTable *stacks, const struct call_frame *frame)
{
    const struct call_stack *stack = find(stacks, frame);

    return stack ? stack->calls.tail : NULL;
}

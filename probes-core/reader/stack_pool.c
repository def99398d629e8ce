#include "reader/stack_pool.h"

struct stack_pool {
    GStringChunk *strings;
    GHashTable *frames;
    GHashTable *stacks;
};

static guint mix(guint hash, guint value)
{
    return (hash ^ hash >> 15 ^ value) * 0x9e3779b1U;
}

static guint hash_frame(const void *key)
{
    const struct trace_frame *frame = key;

    return mix(mix(mix(g_direct_hash(frame->function), g_direct_hash(frame->file)), frame->line),
               (guint)frame->address);
}

static gboolean are_frames_equal(const void *left, const void *right)
{
    const struct trace_frame *first = left;
    const struct trace_frame *second = right;

    return first->function == second->function && first->file == second->file &&
           first->build_id == second->build_id && first->source == second->source &&
           first->line == second->line && first->address == second->address &&
           first->is_kernel == second->is_kernel && first->is_jit == second->is_jit;
}

static guint hash_stack(const void *key)
{
    const struct trace_stack *stack = key;
    guint hash = stack->depth;

    for (uint32_t i = 0; i < stack->depth; i++)
        hash = mix(hash, stack->frames[i]->index);
    return hash;
}

static gboolean are_stacks_equal(const void *left, const void *right)
{
    const struct trace_stack *first = left;
    const struct trace_stack *second = right;

    return first->depth == second->depth &&
           memcmp(first->frames, second->frames, first->depth * sizeof *first->frames) == 0;
}

struct stack_pool *stack_pool_new(void)
{
    struct stack_pool *pool = g_new(struct stack_pool, 1);

    *pool = (struct stack_pool){g_string_chunk_new(16384),
                                g_hash_table_new_full(hash_frame, are_frames_equal, g_free, NULL),
                                g_hash_table_new_full(hash_stack, are_stacks_equal, g_free, NULL)};
    return pool;
}

void stack_pool_free(struct stack_pool *pool)
{
    g_hash_table_unref(pool->stacks);
    g_hash_table_unref(pool->frames);
    g_string_chunk_free(pool->strings);
    g_free(pool);
}

const char *stack_pool_string(struct stack_pool *pool, struct wire text)
{
    g_autofree char *terminated = wire_to_string(text);

    return g_string_chunk_insert_const(pool->strings, terminated);
}

const struct trace_frame *stack_pool_frame(struct stack_pool *pool, const struct trace_frame *frame)
{
    struct trace_frame *kept = g_hash_table_lookup(pool->frames, frame);

    if (!kept) {
        kept = g_memdup2(frame, sizeof *frame);
        kept->index = g_hash_table_size(pool->frames);
        g_hash_table_add(pool->frames, kept);
    }
    return kept;
}

const struct trace_stack *stack_pool_stack(struct stack_pool *pool, const GPtrArray *frames)
{
    struct trace_stack *stack = g_malloc(sizeof *stack + frames->len * sizeof *stack->frames);

    stack->index = g_hash_table_size(pool->stacks);
    stack->depth = frames->len;
    for (guint i = 0; i < frames->len; i++)
        stack->frames[i] = frames->pdata[i];
    const struct trace_stack *kept = g_hash_table_lookup(pool->stacks, stack);
    if (kept) {
        g_free(stack);
        return kept;
    }
    g_hash_table_add(pool->stacks, stack);
    return stack;
}

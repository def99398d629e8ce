#include "services/unwind/kept_stacks.h"

#include "output/digest.h"

struct kept_stack {
    struct probesd_stack stack;
    uint64_t digest;
    uint64_t references;
    struct probesd_frame frames[];
};

static const char *keep_text(const char *text)
{
    return text ? g_ref_string_new_intern(text) : NULL;
}

static void release_text(const void *text)
{
    if (text)
        g_ref_string_release((char *)text);
}

static void free_stack(void *data)
{
    struct kept_stack *copy = data;

    for (uint32_t i = 0; i < copy->stack.count; i++) {
        release_text(copy->frames[i].function);
        release_text(copy->frames[i].module);
        release_text(copy->frames[i].source_file);
    }
    g_free(copy);
}

GHashTable *kept_stacks_new(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_stack);
}

static bool repeats_build_id(const struct probesd_stack *stack, uint32_t index)
{
    return index && stack->frames[index].build_id == stack->frames[index - 1].build_id &&
           stack->frames[index].build_id_size == stack->frames[index - 1].build_id_size;
}

/* The build ids follow the frames. */
static struct kept_stack *copy_stack(const struct probesd_stack *stack)
{
    size_t size = sizeof(struct kept_stack) + stack->count * sizeof *stack->frames;

    for (uint32_t i = 0; i < stack->count; i++)
        size += repeats_build_id(stack, i) ? 0 : stack->frames[i].build_id_size;
    struct kept_stack *copy = g_malloc0(size);
    uint8_t *build_id = (uint8_t *)(copy->frames + stack->count);

    copy->stack = (struct probesd_stack){copy->frames, stack->count, stack->is_truncated};
    for (uint32_t i = 0; i < stack->count; i++) {
        struct probesd_frame *frame = &copy->frames[i];

        *frame = stack->frames[i];
        frame->function = keep_text(frame->function);
        frame->module = keep_text(frame->module);
        frame->source_file = keep_text(frame->source_file);
        if (repeats_build_id(stack, i)) {
            frame->build_id = frame[-1].build_id;
        } else if (frame->build_id_size) {
            frame->build_id = memcpy(build_id, frame->build_id, frame->build_id_size);
            build_id += frame->build_id_size;
        }
    }
    return copy;
}

const struct probesd_stack *kept_stacks_add(GHashTable *kept, const struct probesd_stack *stack)
{
    const uint64_t digest = stack_digest(stack);
    struct kept_stack *copy = g_hash_table_lookup(kept, &digest);

    if (!copy) {
        copy = copy_stack(stack);
        copy->digest = digest;
        g_hash_table_insert(kept, &copy->digest, copy);
    }
    copy->references++;
    return &copy->stack;
}

void kept_stacks_release(GHashTable *kept, const struct probesd_stack *copy)
{
    struct kept_stack *stack = (struct kept_stack *)copy;

    if (stack && !--stack->references)
        g_hash_table_remove(kept, &stack->digest);
}

/* 64-bit digests, which stand for frames, stacks and tracks so that none has to be stored. */
#ifndef PROBESD_OUTPUT_DIGEST_H
#define PROBESD_OUTPUT_DIGEST_H

#include <probesd/pointer_hash.h>
#include <probesd/stacks.h>

static inline uint64_t digest_number(uint64_t digest, uint64_t number)
{
    return probesd_fold_product((digest * UINT64_C(0xd6e8feb86659fd93) + 1) ^ number,
                                UINT64_C(0x9e3779b97f4a7c15));
}

static inline uint64_t digest_bytes(uint64_t digest, const void *bytes, size_t size)
{
    const uint8_t *at = bytes;
    uint64_t word;

    digest = digest_number(digest, size);
    for (; size >= sizeof word; size -= sizeof word, at += sizeof word) {
        memcpy(&word, at, sizeof word);
        digest = digest_number(digest, word);
    }
    for (word = 0; size; size--)
        word = word << 8 | at[size - 1];
    return digest_number(digest, word);
}

/* Takes NULL too. */
static inline uint64_t digest_text(uint64_t digest, const char *text)
{
    return digest_bytes(digest, text, text ? strlen(text) : 0);
}

static inline uint64_t frame_digest(const struct probesd_frame *frame)
{
    if (frame->digest)
        return frame->digest;
    uint64_t digest = digest_number(frame->address, (uint64_t)frame->line << 16 | frame->kind);
    digest = digest_text(digest_text(digest, frame->function), frame->source_file);
    return digest_bytes(digest_text(digest, frame->module), frame->build_id, frame->build_id_size);
}

static inline uint64_t stack_digest(const struct probesd_stack *stack)
{
    uint64_t digest = digest_number(stack->count, stack->is_truncated != 0);

    for (uint32_t i = 0; i < stack->count; i++)
        digest = digest_number(digest, frame_digest(&stack->frames[i]));
    return digest;
}

#endif

#include "encode/text_cache.h"

struct text_cache *text_cache_new(const struct table *table)
{
    struct text_cache *cache = g_new0(struct text_cache, 1);

    cache->table = table;
    cache->scratch = g_string_new(NULL);
    cache->stack = g_byte_array_new();
    return cache;
}

void text_cache_free(struct text_cache *cache)
{
    g_string_free(cache->scratch, true);
    g_byte_array_unref(cache->stack);
    g_free(cache);
}

static struct span span_of(const GString *text)
{
    return (struct span){(const uint8_t *)text->str, text->len};
}

static bool keep_if_short(struct short_text *kept, const GString *text)
{
    if (text->len > sizeof kept->bytes)
        return false;
    kept->size = (uint8_t)text->len;
    memcpy(kept->bytes, text->str, text->len);
    return true;
}

struct span text_of_address(struct text_cache *cache, enum meaning meaning, uint64_t address)
{
    struct cached_address *cached = &cache->addresses[slot_of(address, CACHED_ADDRESSES)];

    if (text_cache_find(cache, meaning, address))
        return (struct span){cached->text.bytes, cached->text.size};
    render_address(g_string_truncate(cache->scratch, 0), &cache->table->addresses, meaning,
                   address);
    if (keep_if_short(&cached->text, cache->scratch)) {
        cached->address = address;
        cached->meaning = meaning;
    }
    return span_of(cache->scratch);
}

/* A frame on each line. */
static struct span text_of_stack(struct text_cache *cache, struct span stack, uint32_t width)
{
    const struct integer frame = integer_at(0, width, false);
    size_t size = 0;

    for (size_t at = 0; at + width <= stack.size; at += width) {
        const uint64_t address = read_integer(&frame, stack.bytes + at);

        /* Unused frames are all zeros or all ones. */
        if (address == 0 || address == frame.mask)
            break;
        const struct span text = text_of_address(cache, MEANS_CODE_ADDRESS, address);
        if (cache->stack->len <= size + text.size)
            g_byte_array_set_size(cache->stack, (guint)(size + text.size + 1));
        *(uint8_t *)mempcpy(cache->stack->data + size, text.bytes, text.size) = '\n';
        size += text.size + 1;
    }
    return size ? (struct span){cache->stack->data, size - 1} : (struct span){stack.bytes, 0};
}

static struct cached_array *slot_for_array(struct text_cache *cache, const struct step *step,
                                           struct span array)
{
    uint64_t hash = (uintptr_t)step;
    size_t at = 0;

    for (; at + sizeof(uint32_t) <= array.size; at += sizeof(uint32_t))
        hash = hash * 0x01000193 + load32(array.bytes + at);
    for (; at < array.size; at++)
        hash = hash * 0x01000193 + array.bytes[at];
    return &cache->arrays[slot_of(hash, CACHED_ARRAYS)];
}

static struct span render_afresh(struct text_cache *cache, const struct step *step,
                                 struct span record, struct span array)
{
    render_array(g_string_truncate(cache->scratch, 0), cache->table, step, record, array);
    return span_of(cache->scratch);
}

struct span text_of_array(struct text_cache *cache, const struct step *step, struct span record,
                          struct span array)
{
    if (step->reading.meaning == MEANS_STACK)
        return text_of_stack(cache, array, step->reading.width);
    /* printk's text depends on another field too. */
    if (array.size > LONGEST_CACHED_ARRAY || step->reading.meaning == MEANS_PRINTK_ARGUMENTS)
        return render_afresh(cache, step, record, array);
    struct cached_array *cached = slot_for_array(cache, step, array);

    if (cached->step == step && cached->size == array.size &&
        memcmp(cached->bytes, array.bytes, array.size) == 0)
        return (struct span){cached->text.bytes, cached->text.size};
    const struct span text = render_afresh(cache, step, record, array);
    if (keep_if_short(&cached->text, cache->scratch)) {
        cached->step = step;
        cached->size = array.size;
        memcpy(cached->bytes, array.bytes, array.size);
    }
    return text;
}

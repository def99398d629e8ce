#include "encode/text_cache.h"

#include "encode/printk.h"

struct text_cache *text_cache_new(const struct table *table)
{
    struct text_cache *cache = g_new0(struct text_cache, 1);

    cache->table = table;
    cache->scratch = g_string_new(NULL);
    return cache;
}

void text_cache_free(struct text_cache *cache)
{
    g_string_free(cache->scratch, true);
    for (struct cached_stack *stack = cache->stacks; stack < cache->stacks + CACHED_STACKS; stack++)
        if (stack->text) {
            g_byte_array_unref(stack->addresses);
            g_string_free(stack->text, true);
            g_array_unref(stack->frames);
        }
    g_free(cache);
}

static struct byte_range range_of(const GString *text)
{
    return (struct byte_range){(const uint8_t *)text->str, text->len};
}

static bool keep_if_short(struct short_text *kept, const GString *text)
{
    if (text->len > sizeof kept->bytes)
        return false;
    kept->size = (uint8_t)text->len;
    memcpy(kept->bytes, text->str, text->len);
    return true;
}

struct byte_range text_of_address(struct text_cache *cache, enum meaning meaning, uint64_t address)
{
    struct cached_address *cached = &cache->addresses[slot_of(address, CACHED_ADDRESSES)];

    if (text_cache_find(cache, meaning, address))
        return (struct byte_range){cached->text.bytes, cached->text.size};
    render_address(g_string_truncate(cache->scratch, 0), &cache->table->addresses, meaning,
                   address);
    if (keep_if_short(&cached->text, cache->scratch)) {
        cached->address = address;
        cached->meaning = meaning;
    }
    return range_of(cache->scratch);
}

static void render_stack(struct text_cache *cache, struct cached_stack *stack)
{
    const struct addresses *addresses = &cache->table->addresses;
    const struct integer frame = integer_at(0, addresses->long_size, false);
    g_autoptr(GArray) callers = g_array_new(false, false, sizeof(uint64_t));

    g_string_truncate(stack->text, 0);
    for (size_t at = 0; at < stack->addresses->len; at += addresses->long_size) {
        uint64_t address = 0;

        memcpy(&address, stack->addresses->data + at, addresses->long_size);
        /* Unused frames are all zeros or all ones. */
        if (address == 0 || address == frame.mask)
            break;
        const struct byte_range text = text_of_address(cache, MEANS_CODE_ADDRESS, address);
        g_string_append_len(at ? g_string_append_c(stack->text, '\n') : stack->text,
                            (const char *)text.bytes, (gssize)text.size);
        g_array_append_val(callers, address);
    }
    g_array_set_size(stack->frames, callers->len);
    addresses->kallsyms->get_frames(addresses->symbols, (const void *)callers->data, callers->len,
                                    (void *)stack->frames->data);
}

static const struct cached_stack *find_stack(struct text_cache *cache, struct byte_range addresses)
{
    const uint32_t width = cache->table->addresses.long_size;
    const size_t size = addresses.size - addresses.size % width;
    uint64_t hash = 0;

    for (size_t at = 0; at < size; at += width)
        hash = hash * 0x01000193 + load32(addresses.bytes + at);
    struct cached_stack *stack = &cache->stacks[slot_of(hash, CACHED_STACKS)];
    if (!stack->text)
        *stack = (struct cached_stack){g_byte_array_sized_new(width), g_string_new(NULL),
                                       g_array_new(false, false, sizeof(struct probesd_frame))};
    if (stack->addresses->len != size ||
        memcmp(stack->addresses->data, addresses.bytes, size) != 0) {
        g_byte_array_append(g_byte_array_set_size(stack->addresses, 0), addresses.bytes,
                            (guint)size);
        render_stack(cache, stack);
    }
    return stack;
}

struct probesd_stack frames_of_stack(struct text_cache *cache, struct byte_range addresses)
{
    const GArray *frames = find_stack(cache, addresses)->frames;

    return (struct probesd_stack){(const void *)frames->data, frames->len, false};
}

static struct cached_array *slot_for_array(struct text_cache *cache, const struct step *step,
                                           struct byte_range array)
{
    uint64_t hash = (uintptr_t)step;
    size_t at = 0;

    for (; at + sizeof(uint32_t) <= array.size; at += sizeof(uint32_t))
        hash = hash * 0x01000193 + load32(array.bytes + at);
    for (; at < array.size; at++)
        hash = hash * 0x01000193 + array.bytes[at];
    return &cache->arrays[slot_of(hash, CACHED_ARRAYS)];
}

static struct byte_range render_uncached(struct text_cache *cache, const struct step *step,
                                         struct byte_range record, struct byte_range array)
{
    const struct addresses *addresses = &cache->table->addresses;
    const char *format =
        step->type.meaning == MEANS_PRINTK_ARGUMENTS
            ? addresses_string(addresses, read_integer(&step->partner, record.bytes))
            : NULL;

    g_string_truncate(cache->scratch, 0);
    if (format)
        render_printk(cache->scratch, cache->table, format, array);
    else
        render_array(cache->scratch, addresses, step->type, array);
    return range_of(cache->scratch);
}

struct byte_range text_of_array(struct text_cache *cache, const struct step *step,
                                struct byte_range record, struct byte_range array)
{
    if (step->type.meaning == MEANS_STACK)
        return range_of(find_stack(cache, array)->text);
    /* printk's text depends on another field too. */
    if (array.size > MAX_CACHED_ARRAY || step->type.meaning == MEANS_PRINTK_ARGUMENTS)
        return render_uncached(cache, step, record, array);
    struct cached_array *cached = slot_for_array(cache, step, array);

    if (cached->step == step && cached->size == array.size &&
        memcmp(cached->bytes, array.bytes, array.size) == 0)
        return (struct byte_range){cached->text.bytes, cached->text.size};
    const struct byte_range text = render_uncached(cache, step, record, array);
    if (keep_if_short(&cached->text, cache->scratch)) {
        cached->step = step;
        cached->size = array.size;
        memcpy(cached->bytes, array.bytes, array.size);
    }
    return text;
}

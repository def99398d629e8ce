#include "reader/interned.h"

#include "lib/clock.h"

enum {
    /* A key is an id above the number of its field in InternedData. */
    KIND_BITS = 6,
    /* A mapping is kept as two strings. */
    MAPPING_FILE = INTERNED_DATA_MAPPINGS,
    MAPPING_BUILD = (1 << KIND_BITS) - 1,
    PERF_COUNTER_CPU_CLOCK = 1,
};

struct interned *interned_new(void)
{
    struct interned *interned = g_rc_box_new(struct interned);

    *interned = (struct interned){.timebase = "", .stack_source = ""};
    return interned;
}

struct interned *interned_ref(struct interned *interned)
{
    return g_rc_box_acquire(interned);
}

static void clear_interned(void *interned)
{
    g_clear_pointer(&((struct interned *)interned)->ids, g_hash_table_unref);
}

void interned_unref(struct interned *interned)
{
    g_rc_box_release_full(interned, clear_interned);
}

static void *key_of(unsigned kind, uint64_t id)
{
    return id <= G_MAXSIZE >> KIND_BITS ? GSIZE_TO_POINTER((gsize)id << KIND_BITS | kind) : NULL;
}

static const void *find(const struct interned *interned, unsigned kind, uint64_t id)
{
    return interned->ids ? g_hash_table_lookup(interned->ids, key_of(kind, id)) : NULL;
}

static const char *find_string(const struct interned *interned, struct stack_pool *pool,
                               unsigned kind, uint64_t id)
{
    const char *text = find(interned, kind, id);

    return text ? text : stack_pool_string(pool, (struct wire){0});
}

static void define(struct interned *interned, unsigned kind, uint64_t id, const void *value)
{
    if (!interned->ids)
        interned->ids = g_hash_table_new(NULL, NULL);
    if (key_of(kind, id))
        g_hash_table_insert(interned->ids, key_of(kind, id), (void *)value);
}

static void add_string(struct interned *interned, struct stack_pool *pool, unsigned kind,
                       struct wire message)
{
    struct wire text = wire_bytes(message, INTERNED_STRING_TEXT);
    g_autoptr(GString) digits = g_string_new(NULL);

    if (kind == INTERNED_DATA_BUILD_IDS) {
        for (; text.at != text.end; text.at++)
            g_string_append_printf(digits, "%02x", *text.at);
        text = wire_of(digits->str, digits->len);
    }
    define(interned, kind, wire_number(message, INTERNED_STRING_IID),
           stack_pool_string(pool, text));
}

/* Takes the next number of a repeated field, whether that is packed or not. */
static bool take_id(struct wire *message, uint64_t number, struct wire *packed, uint64_t *id)
{
    struct wire_field field;

    while (!wire_take_varint(packed, id)) {
        if (!wire_next(message, &field))
            return false;
        if (field.tag == VARINT_TAG(number)) {
            *id = field.number;
            break;
        }
        *packed = field.tag == BYTES_TAG(number) ? field.bytes : (struct wire){0};
    }
    return true;
}

static void add_mapping(struct interned *interned, struct stack_pool *pool,
                        unsigned kind G_GNUC_UNUSED, struct wire message)
{
    const uint64_t mapping = wire_number(message, MAPPING_IID);
    g_autoptr(GString) path = g_string_new(NULL);
    struct wire packed = {0};

    define(interned, MAPPING_BUILD, mapping,
           find_string(interned, pool, INTERNED_DATA_BUILD_IDS,
                       wire_number(message, MAPPING_BUILD_ID)));
    for (uint64_t id;
         path->len < PATH_MAX && take_id(&message, MAPPING_PATH_STRING_IDS, &packed, &id);) {
        const char *part = find_string(interned, pool, INTERNED_DATA_MAPPING_PATHS, id);

        g_string_append_printf(path, "/%.*s", PATH_MAX, part + (*part == '/'));
    }
    const bool is_no_file = g_str_has_prefix(path->str, "/[") || strcmp(path->str, "/kernel") == 0;
    define(interned, MAPPING_FILE, mapping,
           stack_pool_string(pool, wire_of(path->str + is_no_file, path->len - is_no_file)));
}

static void add_frame(struct interned *interned, struct stack_pool *pool, unsigned kind,
                      struct wire message)
{
    const uint64_t mapping = wire_number(message, FRAME_MAPPING_ID);
    const uint64_t frame_kind = wire_number(message, FRAME_KIND);
    const char *file = find_string(interned, pool, MAPPING_FILE, mapping);
    const struct trace_frame frame = {
        .function = find_string(interned, pool, INTERNED_DATA_FUNCTION_NAMES,
                                wire_number(message, FRAME_FUNCTION_NAME_ID)),
        .file = file,
        .build_id = find_string(interned, pool, MAPPING_BUILD, mapping),
        .source = find_string(interned, pool, INTERNED_DATA_SOURCE_PATHS,
                              wire_number(message, FRAME_SOURCE_PATH_IID)),
        .line = (uint32_t)wire_number(message, FRAME_LINE_NUMBER),
        .address = wire_number(message, FRAME_REL_PC),
        .is_kernel = frame_kind == FRAME_KIND_KERNEL || strcmp(file, "kernel") == 0,
        .is_jit = frame_kind == FRAME_KIND_JIT || frame_kind == FRAME_KIND_INTERPRETED};

    define(interned, kind, wire_number(message, FRAME_IID), stack_pool_frame(pool, &frame));
}

/* As in Perfetto, one unknown frame costs the whole stack. */
static void add_stack(struct interned *interned, struct stack_pool *pool, unsigned kind,
                      struct wire message)
{
    const uint64_t stack = wire_number(message, CALLSTACK_IID);
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    struct wire packed = {0};

    for (uint64_t id; take_id(&message, CALLSTACK_FRAME_IDS, &packed, &id);) {
        const struct trace_frame *frame = find(interned, INTERNED_DATA_FRAMES, id);

        if (!frame)
            return;
        g_ptr_array_add(frames, (void *)frame);
    }
    define(interned, kind, stack, stack_pool_stack(pool, frames));
}

void interned_add(struct interned *interned, struct stack_pool *pool, struct wire interned_data)
{
    /* Each refers to those before it, wherever in the message they stand. */
    static const struct {
        unsigned kind;
        void (*add)(struct interned *interned, struct stack_pool *pool, unsigned kind,
                    struct wire message);
    } steps[] = {
        {INTERNED_DATA_KERNEL_SYMBOLS, add_string}, {INTERNED_DATA_FUNCTION_NAMES, add_string},
        {INTERNED_DATA_BUILD_IDS, add_string},      {INTERNED_DATA_MAPPING_PATHS, add_string},
        {INTERNED_DATA_SOURCE_PATHS, add_string},   {INTERNED_DATA_MAPPINGS, add_mapping},
        {INTERNED_DATA_FRAMES, add_frame},          {INTERNED_DATA_CALLSTACKS, add_stack},
    };
    struct wire_field field;

    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
        for (struct wire rest = interned_data; wire_next(&rest, &field);)
            if (field.tag == BYTES_TAG(steps[i].kind))
                steps[i].add(interned, pool, steps[i].kind, field.bytes);
}

/* Perfetto's own traces state only the timebase. */
static uint64_t cpu_time_of(struct wire sample_defaults)
{
    const struct wire timebase = wire_bytes(sample_defaults, PERF_SAMPLE_DEFAULTS_TIMEBASE);
    const uint64_t stated = wire_number(sample_defaults, PERF_SAMPLE_DEFAULTS_CPU_TIME);
    const uint64_t frequency = wire_number(timebase, PERF_SAMPLE_DEFAULTS_TIMEBASE_FREQUENCY);

    if (stated ||
        wire_number(timebase, PERF_SAMPLE_DEFAULTS_TIMEBASE_COUNTER) != PERF_COUNTER_CPU_CLOCK)
        return stated;
    return frequency ? NS_PER_SECOND / frequency
                     : wire_number(timebase, PERF_SAMPLE_DEFAULTS_TIMEBASE_PERIOD);
}

struct interned *interned_with_defaults(struct interned *interned, struct stack_pool *pool,
                                        struct wire defaults)
{
    const struct wire samples = wire_bytes(defaults, PACKET_DEFAULTS_PERF_SAMPLE_DEFAULTS);
    const struct wire timebase = wire_bytes(samples, PERF_SAMPLE_DEFAULTS_TIMEBASE);
    const struct wire stacks = wire_bytes(defaults, PACKET_DEFAULTS_STACK_SAMPLE_DEFAULTS);
    struct interned *next = g_rc_box_new(struct interned);

    *next = (struct interned){
        .ids = interned->ids ? g_hash_table_ref(interned->ids) : NULL,
        .clock = (uint32_t)wire_number(defaults, PACKET_DEFAULTS_TIMESTAMP_CLOCK_ID),
        .cpu_time = cpu_time_of(samples),
        .timebase =
            stack_pool_string(pool, wire_bytes(timebase, PERF_SAMPLE_DEFAULTS_TIMEBASE_NAME)),
        .stack_source = stack_pool_string(pool, wire_bytes(stacks, STACK_SAMPLE_DEFAULTS_SOURCE))};
    return next;
}

static gboolean contradicts(void *key, void *value, void *table)
{
    const void *known = g_hash_table_lookup(table, key);

    return known && known != value;
}

static void copy_to(void *key, void *value, void *table)
{
    g_hash_table_insert(table, key, value);
}

void interned_share(struct interned *interned, GHashTable **earlier)
{
    if (!interned->ids)
        return;
    if (*earlier && !g_hash_table_find(interned->ids, contradicts, *earlier)) {
        g_hash_table_foreach(interned->ids, copy_to, *earlier);
        g_hash_table_unref(interned->ids);
        interned->ids = g_hash_table_ref(*earlier);
        return;
    }
    g_clear_pointer(earlier, g_hash_table_unref);
    *earlier = g_hash_table_ref(interned->ids);
}

const char *interned_symbol(const struct interned *interned, uint64_t id)
{
    return find(interned, INTERNED_DATA_KERNEL_SYMBOLS, id);
}

const struct trace_stack *interned_stack(const struct interned *interned, uint64_t id)
{
    return find(interned, INTERNED_DATA_CALLSTACKS, id);
}

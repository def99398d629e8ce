#include "live/property/random_events.h"

#include "live/property/seeds.h"

#include <inttypes.h>

enum {
    KIND_COUNT = 8,
    CPU_COUNT = 3,
    MAX_FIELDS = 70,
    LONGEST_FIXED_ARRAY = 5,
    LARGEST_FIXED_PART = 16 + MAX_FIELDS * 8 * (LONGEST_FIXED_ARRAY + 1),
    COMM_SIZE = 16,
    LOW_TIME_BITS = 28,
};

enum shape {
    INTEGER,
    FIXED_STRING,
    LOCATED_STRING,
    FIXED_ARRAY,
    LOCATED_ARRAY,
    TRAILING_STRING, /* only ever the last */
};

struct column {
    enum shape shape;
    char name[16];
    char declaration[64];
    uint32_t width; /* of one element */
    uint32_t count; /* of a fixed shape's elements */
    bool is_signed;
};

struct kind {
    char name[32];
    size_t count;
    struct column columns[MAX_FIELDS + 1];
};

struct task {
    int32_t pid;
    int32_t priority;
};

struct generator {
    GRand *random;
    FakeSnapshot *snapshot;
    GPtrArray *events;
    struct task running[CPU_COUNT];
    /* Of the record in hand. */
    GArray *fields;
    GArray *values;
    GPtrArray *allocations;
    size_t room; /* that is left for parts of any length */
};

static struct column random_column(GRand *random, uint32_t long_size, size_t index, bool is_last)
{
    static const enum shape shapes[] = {INTEGER,        INTEGER,     INTEGER,
                                        INTEGER,        INTEGER,     FIXED_STRING,
                                        LOCATED_STRING, FIXED_ARRAY, LOCATED_ARRAY};
    struct column column = {.shape = is_last && one_in(random, 4) ? TRAILING_STRING
                                                                  : PICK(random, shapes),
                            .width = 1U << random_below(random, 4),
                            .count = 1,
                            .is_signed = one_in(random, 2)};
    const char *place = one_in(random, 2) ? "__data_loc" : "__rel_loc";
    const bool is_text =
        column.shape != INTEGER && column.shape != FIXED_ARRAY && column.shape != LOCATED_ARRAY;
    char type[16] = "char";

    g_snprintf(column.name, sizeof column.name, "f%zu", index);
    if (is_text)
        column.width = 1;
    else if (column.width == long_size && one_in(random, 2))
        g_strlcpy(type, column.is_signed ? "long" : "unsigned long", sizeof type);
    else
        g_snprintf(type, sizeof type, "%c%u", column.is_signed ? 's' : 'u', 8 * column.width);
    if (column.shape == FIXED_STRING || column.shape == FIXED_ARRAY)
        column.count = 1 + random_below(random, (size_t)LONGEST_FIXED_ARRAY * (is_text ? 8 : 1));

    char *const declaration = column.declaration;
    if (column.shape == LOCATED_STRING || column.shape == LOCATED_ARRAY)
        g_snprintf(declaration, sizeof column.declaration, "%s %s[] %s", place, type, column.name);
    else if (column.shape == INTEGER)
        g_snprintf(declaration, sizeof column.declaration, "%s %s", type, column.name);
    else
        g_snprintf(declaration, sizeof column.declaration, "%s %s[%.0u]", type, column.name,
                   column.shape == TRAILING_STRING ? 0 : column.count);
    return column;
}

/* The first is one that Perfetto has a message for, with more fields than that has. Tags take two
 * bytes from the 16th field on, and over 31 fields take another form. */
static void make_up_kind(struct kind *kind, GRand *random, uint32_t long_size, size_t index)
{
    static const size_t counts[] = {0, 1, 2, 3, 5, 8, 15, 16, 17, 30, 31, 32, 33, MAX_FIELDS};
    const size_t count = PICK(random, counts);

    *kind = (struct kind){.name = "irq/softirq_entry"};
    if (index == 0)
        kind->columns[kind->count++] =
            (struct column){INTEGER, "vec", "unsigned int vec", 4, 1, false};
    else
        g_snprintf(kind->name, sizeof kind->name, "made_up/kind%zu", index);
    for (size_t i = 0; i < count; i++)
        kind->columns[kind->count++] = random_column(random, long_size, i, i + 1 == count);
}

/* Mostly next to a power of two, where a varint or a fast path ends. It is sign-extended. */
static uint64_t random_integer(GRand *random, uint32_t width, bool is_signed)
{
    const uint32_t bits = 8 * width;
    const uint64_t top = UINT64_C(1) << (bits - 1);
    const uint64_t high = g_rand_int(random);
    uint64_t value = (high << 32 | g_rand_int(random)) >> random_below(random, 64);

    if (!one_in(random, 3))
        value = (one_in(random, 4) ? top : UINT64_C(1) << random_below(random, bits)) - 1;
    value += random_below(random, 3) - (uint64_t)1;
    value = (one_in(random, 4) ? -value : value) & (top | (top - 1));
    return is_signed && value & top ? value | -top : value;
}

/* Mostly next to where a fast copy ends, or a length takes another byte. */
static size_t random_size(struct generator *generator)
{
    static const size_t sizes[] = {0, 0, 1, 7, 7, 15, 31, 31, 63, 126};
    GRand *random = generator->random;
    size_t size = PICK(random, sizes);

    size += random_below(random, 3);
    if (one_in(random, 100))
        size = one_in(random, 3) ? 16382 + size % 4 : random_below(random, generator->room + 1);
    size = MIN(size, generator->room);
    generator->room -= size;
    return size;
}

static uint8_t *allocate(struct generator *generator, size_t size)
{
    uint8_t *bytes = g_malloc0(size + 1);

    g_ptr_array_add(generator->allocations, bytes);
    return bytes;
}

/* Any bytes at all. A fixed string may lack its terminator, or have junk after it. */
static char *fill_string(struct generator *generator, const struct column *column,
                         struct fake_field *field)
{
    const bool is_fixed = column->shape == FIXED_STRING;
    const size_t size = is_fixed ? column->count : random_size(generator) + 1;
    const size_t length = is_fixed ? random_below(generator->random, size + 1) : size - 1;
    uint8_t *bytes = allocate(generator, size);

    for (size_t i = 0; i < size; i++)
        bytes[i] = i == length ? 0 : (uint8_t)(1 + random_below(generator->random, UINT8_MAX));
    field->bytes = bytes;
    field->byte_count = size;
    return g_strdup((const char *)bytes);
}

static char *fill_array(struct generator *generator, const struct column *column,
                        struct fake_field *field)
{
    const size_t count =
        column->shape == FIXED_ARRAY ? column->count : random_size(generator) / column->width;
    uint8_t *bytes = allocate(generator, count * column->width);
    GString *text = g_string_new(NULL);

    for (size_t i = 0; i < count; i++) {
        const uint64_t value = random_integer(generator->random, column->width, column->is_signed);

        memcpy(bytes + i * column->width, &value, column->width);
        if (column->width == 1)
            g_string_append_printf(text, "%02x", (uint8_t)value);
        else if (column->is_signed)
            g_string_append_printf(text, "%s%" PRId64, i ? " " : "", (int64_t)value);
        else
            g_string_append_printf(text, "%s%" PRIu64, i ? " " : "", value);
    }
    field->bytes = bytes;
    field->byte_count = count * column->width;
    return g_string_free(text, false);
}

static void add_field(struct generator *generator, struct fake_field field, const char *name,
                      char *text)
{
    struct known_value value = {g_strdup(name), NULL, field.number, field.is_signed};

    value.text = text;
    g_array_append_val(generator->fields, field);
    g_array_append_val(generator->values, value);
}

static void add_random_field(struct generator *generator, const struct column *column)
{
    const enum shape shape = column->shape;
    struct fake_field field = {.declaration = column->declaration,
                               .size = shape == LOCATED_STRING || shape == LOCATED_ARRAY ? 4
                                       : shape == TRAILING_STRING                        ? 0
                                                                  : column->width * column->count,
                               .is_signed = column->is_signed};
    char *text = NULL;

    if (shape == INTEGER)
        field.number = random_integer(generator->random, column->width, column->is_signed);
    else if (shape == FIXED_ARRAY || shape == LOCATED_ARRAY)
        text = fill_array(generator, column, &field);
    else
        text = fill_string(generator, column, &field);
    add_field(generator, field, column->name, text);
}

static struct task random_task(GRand *random)
{
    static const int32_t pids[] = {0, 1, 127, 128, 257, 16383, 16384, 4194303, INT32_MAX};
    static const int32_t priorities[] = {120, 120, 120, 120, 0, -1, 127, 128, 16383, 16384};
    const int32_t pid = PICK(random, pids);

    return (struct task){pid, PICK(random, priorities)};
}

static void add_task(struct generator *generator, const char *prefix, struct task task)
{
    static const char *const forms[][3] = {
        {"char", "comm", "[16]"}, {"pid_t", "pid", ""}, {"int", "prio", ""}};
    char *comm = (char *)allocate(generator, COMM_SIZE);

    g_snprintf(comm, COMM_SIZE, "task %d", task.pid);
    struct fake_field fields[] = {STRING(NULL, COMM_SIZE, comm), SIGNED(NULL, 4, task.pid),
                                  SIGNED(NULL, 4, task.priority)};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        g_autofree char *name = g_strconcat(prefix, forms[i][1], NULL);
        char *declaration = g_strconcat(forms[i][0], " ", name, forms[i][2], NULL);

        g_ptr_array_add(generator->allocations, declaration);
        fields[i].declaration = declaration;
        add_field(generator, fields[i], name, i ? NULL : g_strdup(comm));
    }
}

/* Most follow on from the switch before, and so become rows of columns. */
static const char *add_scheduling(struct generator *generator)
{
    GRand *random = generator->random;
    FakeSnapshot *snapshot = generator->snapshot;
    struct task *running = &generator->running[snapshot->cpu];
    const struct task current = one_in(random, 20) ? random_task(random) : *running;
    const bool is_waking = one_in(random, 2);
    const uint32_t width = is_waking ? 4 : snapshot->long_size;
    const uint64_t detail =
        one_in(random, 10) ? random_integer(random, width, true) : random_below(random, 300);

    snapshot->pid = current.pid;
    if (is_waking) {
        add_task(generator, "", random_task(random));
        add_field(generator, (struct fake_field)SIGNED("int target_cpu", width, detail),
                  "target_cpu", NULL);
        return "sched/sched_waking";
    }
    add_task(generator, "prev_", current);
    add_field(generator, (struct fake_field)SIGNED("long prev_state", width, detail), "prev_state",
              NULL);
    add_task(generator, "next_", *running = random_task(random));
    return "sched/sched_switch";
}

/* The encoder keeps the high bits of a time, and the kernel extends a delta of over 27 bits. */
static uint64_t next_time(GRand *random, uint64_t time)
{
    const uint64_t boundary = ((time >> LOW_TIME_BITS) + 1) << LOW_TIME_BITS;

    if (one_in(random, 30))
        return MAX(time + 1, boundary - 1) + random_below(random, 2);
    return time + 1 + random_integer(random, one_in(random, 50) ? 5 : 2, false);
}

static void clear_value(void *value)
{
    g_free(((struct known_value *)value)->name);
    g_free(((struct known_value *)value)->text);
}

static void free_event(void *event)
{
    g_free(((struct known_event *)event)->name);
    g_array_unref(((struct known_event *)event)->values);
    g_free(event);
}

/* A NULL `kind` is a switch or a waking. */
static void record_event(struct generator *generator, const struct kind *kind)
{
    FakeSnapshot *snapshot = generator->snapshot;

    g_array_set_size(generator->fields, 0);
    g_ptr_array_set_size(generator->allocations, 0);
    generator->values = g_array_new(false, false, sizeof(struct known_value));
    g_array_set_clear_func(generator->values, clear_value);
    generator->room = fake_ring_largest_record(fake_ring_of(snapshot)) - LARGEST_FIXED_PART;
    for (size_t i = 0; kind && i < kind->count; i++)
        add_random_field(generator, &kind->columns[i]);
    if (one_in(generator->random, 4))
        snapshot->pid = random_task(generator->random).pid;

    const char *name = kind ? kind->name : add_scheduling(generator);
    const struct known_event event = {g_strdup(strchr(name, '/') + 1), snapshot->time,
                                      snapshot->cpu, snapshot->pid, generator->values};
    g_ptr_array_add(generator->events, g_memdup2(&event, sizeof event));
    fake_record(snapshot, name, (const struct fake_field *)generator->fields->data);
    snapshot->time = next_time(generator->random, event.time);
}

GPtrArray *record_random_events(FakeSnapshot *snapshot, GRand *random)
{
    static const int first_time_bits[] = {1, 14, 28, 35, 42, 49, 56, 59, 61, 63};
    g_autofree struct kind *kinds = g_new(struct kind, KIND_COUNT);
    g_autoptr(GArray) fields = g_array_new(true, true, sizeof(struct fake_field));
    g_autoptr(GPtrArray) allocations = g_ptr_array_new_with_free_func(g_free);
    struct generator generator = {.random = random,
                                  .snapshot = snapshot,
                                  .events = g_ptr_array_new_with_free_func(free_event),
                                  .fields = fields,
                                  .allocations = allocations};
    /* Enough to fill the columns. */
    const bool is_mostly_scheduling = one_in(random, 6);

    for (size_t i = 0; i < KIND_COUNT; i++)
        make_up_kind(&kinds[i], random, snapshot->long_size, i);
    snapshot->has_long_header = one_in(random, 4);
    snapshot->time = (UINT64_C(1) << PICK(random, first_time_bits)) - 1;
    for (int i = 0; i < (is_mostly_scheduling ? 8000 : 600); i++) {
        if (one_in(random, is_mostly_scheduling ? 4000 : 10))
            snapshot->cpu = (int)random_below(random, CPU_COUNT);
        record_event(&generator, one_in(random, is_mostly_scheduling ? 500 : 2)
                                     ? &kinds[random_below(random, KIND_COUNT)]
                                     : NULL);
    }
    return generator.events;
}

#include "model/descriptors.h"

struct slot {
    struct open_file *file; /* may be NULL */
    uint64_t changed_at;
};

struct descriptor_table {
    GHashTable *slots;   /* by descriptor */
    uint64_t changed_at; /* when a range was last closed */
};

struct descriptors {
    struct threads *threads;
    open_file_fn *on_close;
    void *data;
    GArray *tables; /* by the index of a process's first thread */
    GArray *used;   /* the indexes of those that were given slots since all were closed */
    uint64_t changed_at;
};

struct descriptors *descriptors_new(struct threads *threads, open_file_fn *on_close, void *data)
{
    struct descriptors *descriptors = g_new(struct descriptors, 1);

    *descriptors = (struct descriptors){threads,
                                        on_close,
                                        data,
                                        g_array_new(false, true, sizeof(struct descriptor_table)),
                                        g_array_new(false, false, sizeof(uint32_t)),
                                        0};
    return descriptors;
}

void descriptors_free(struct descriptors *descriptors)
{
    descriptors_close_all(descriptors, 0);
    g_array_unref(descriptors->tables);
    g_array_unref(descriptors->used);
    g_free(descriptors);
}

static struct descriptor_table *table_of(struct descriptors *descriptors, struct thread *thread)
{
    const struct thread *leader = threads_leader(descriptors->threads, thread);
    struct descriptor_table *table = thread_entry(descriptors->tables, leader, sizeof *table);

    if (!table->slots) {
        table->slots = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        g_array_append_vals(descriptors->used, &leader->index, 1);
    }
    return table;
}

static struct slot *slot_of(const struct descriptor_table *table, int32_t fd)
{
    struct slot *slot = g_hash_table_lookup(table->slots, GINT_TO_POINTER(fd));

    if (!slot) {
        slot = g_new0(struct slot, 1);
        g_hash_table_insert(table->slots, GINT_TO_POINTER(fd), slot);
    }
    return slot;
}

/* `file` may be NULL. */
static void replace(const struct descriptors *descriptors, struct slot *slot,
                    struct open_file *file, uint64_t time)
{
    struct open_file *old = slot->file;

    *slot = (struct slot){file, time};
    if (file)
        file->references++;
    if (old && --old->references == 0) {
        descriptors->on_close(descriptors->data, old);
        g_free(old);
    }
}

static struct open_file *file_in(struct slot *slot, int32_t fd)
{
    if (!slot->file) {
        slot->file = g_new(struct open_file, 1);
        *slot->file = (struct open_file){.references = 1, .fd = fd};
    }
    return slot->file;
}

struct open_file *descriptors_find(struct descriptors *descriptors, struct thread *thread,
                                   int32_t fd)
{
    return file_in(slot_of(table_of(descriptors, thread), fd), fd);
}

struct open_file *descriptors_find_unchanged(struct descriptors *descriptors, struct thread *thread,
                                             int32_t fd, uint64_t since)
{
    const struct descriptor_table *table = table_of(descriptors, thread);
    struct slot *slot = slot_of(table, fd);

    return MAX(slot->changed_at, MAX(table->changed_at, descriptors->changed_at)) < since
               ? file_in(slot, fd)
               : NULL;
}

static void close_range_in(const struct descriptors *descriptors, struct descriptor_table *table,
                           uint32_t first, uint32_t last, uint64_t time)
{
    GHashTableIter slots;
    void *fd;
    void *slot;

    table->changed_at = time;
    for (g_hash_table_iter_init(&slots, table->slots); g_hash_table_iter_next(&slots, &fd, &slot);)
        if (GPOINTER_TO_UINT(fd) >= first && GPOINTER_TO_UINT(fd) <= last) {
            replace(descriptors, slot, NULL, time);
            g_hash_table_iter_remove(&slots);
        }
}

void descriptors_forget(struct descriptors *descriptors, struct thread *thread, uint32_t first,
                        uint32_t last, uint64_t time)
{
    struct descriptor_table *table = table_of(descriptors, thread);

    if (first == last)
        replace(descriptors, slot_of(table, (int32_t)first), NULL, time);
    else
        close_range_in(descriptors, table, first, last, time);
}

void descriptors_duplicate(struct descriptors *descriptors, struct thread *thread, int32_t fd,
                           int32_t new_fd, uint64_t time)
{
    const struct descriptor_table *table = table_of(descriptors, thread);

    replace(descriptors, slot_of(table, new_fd), file_in(slot_of(table, fd), fd), time);
}

void descriptors_inherit(struct descriptors *descriptors, struct thread *child)
{
    GHashTable *inherited = table_of(descriptors, child->creator)->slots;
    const struct descriptor_table *table = table_of(descriptors, child);
    GHashTableIter slots;
    void *fd;
    void *slot;

    for (g_hash_table_iter_init(&slots, inherited);
         inherited != table->slots && g_hash_table_iter_next(&slots, &fd, &slot);)
        if (((struct slot *)slot)->file)
            replace(descriptors, slot_of(table, GPOINTER_TO_INT(fd)), ((struct slot *)slot)->file,
                    0);
}

static void drop_table(const struct descriptors *descriptors, struct descriptor_table *table)
{
    if (table->slots)
        close_range_in(descriptors, table, 0, UINT32_MAX, 0);
    g_clear_pointer(&table->slots, g_hash_table_unref);
}

void descriptors_end_process(struct descriptors *descriptors, struct thread *thread)
{
    drop_table(descriptors, table_of(descriptors, thread));
}

void descriptors_close_all(struct descriptors *descriptors, uint64_t time)
{
    descriptors->changed_at = time;
    for (guint i = 0; i < descriptors->used->len; i++)
        drop_table(descriptors, &g_array_index(descriptors->tables, struct descriptor_table,
                                               g_array_index(descriptors->used, uint32_t, i)));
    g_array_set_size(descriptors->used, 0);
}

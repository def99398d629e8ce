#include "host/watch.h"

#include <glib-unix.h>

static gboolean on_timer(void *data)
{
    const struct probesd_watch *watch = data;
    struct source *source = watch->source; /* the callback may cancel the watch */
    const uint64_t entered = source_enter(source);

    watch->callback(&source->public, watch->data);
    source_leave(source, entered, "watch");
    return G_SOURCE_CONTINUE;
}

static gboolean on_readable(int fd G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED, void *watch)
{
    return on_timer(watch);
}

static struct probesd_watch *watch_new(struct source *source, probesd_watch_fn *callback,
                                       void *data)
{
    struct probesd_watch *watch = g_new(struct probesd_watch, 1);

    *watch = (struct probesd_watch){.source = source, .callback = callback, .data = data};
    g_ptr_array_add(source->watches, watch);
    return watch;
}

struct probesd_watch *watch_timer(struct probesd_source *source, uint32_t period_ms,
                                  probesd_watch_fn *callback, void *data)
{
    struct probesd_watch *watch = watch_new(source_of(source), callback, data);

    if (watch->source->phase == SOURCE_RUNNING)
        watch->id = g_timeout_add(MAX(period_ms, 1), on_timer, watch);
    return watch;
}

struct probesd_watch *watch_fd(struct probesd_source *source, int fd, probesd_watch_fn *callback,
                               void *data)
{
    struct probesd_watch *watch = watch_new(source_of(source), callback, data);

    if (watch->source->phase == SOURCE_RUNNING)
        watch->id = g_unix_fd_add(fd, G_IO_IN, on_readable, watch);
    return watch;
}

void watch_cancel(struct probesd_watch *watch)
{
    g_clear_handle_id(&watch->id, g_source_remove);
    g_ptr_array_remove_fast(watch->source->watches, watch);
}

/* Times a piece of work, and writes it as a span on its thread's track, with the stack that led to
 * it. It shows the host's services.
 *
 *   cc -shared -fPIC $(pkg-config --cflags --libs probesd-plugin) -o spans.so spans.c
 */
#include <probesd/plugin.h>
#include <probesd/tracks.h>
#include <probesd/unwinder.h>

#include <errno.h>
#include <execinfo.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_DEPTH = 64
};

struct spans {
    const struct probesd_track_service *tracks;
    const struct probesd_unwinder_service *unwinding;
    struct probesd_unwinder *unwinder;
};

static int setup(struct probesd_source *source, void *state)
{
    struct spans *spans = state;

    spans->tracks = probesd_tracks(source);
    spans->unwinding = probesd_unwinding(source);
    if (!spans->tracks || !spans->unwinding)
        return probesd_fail(source, -ENOTSUP, "it needs probesd 0.3 or later");
    spans->unwinder = spans->unwinding->create(source, NULL);
    return 0;
}

/* The unwinder names the addresses of any process. A plugin that has names already, such as an
 * interpreter's, fills in an array of struct probesd_frame instead. */
static const struct probesd_stack *own_stack(const struct spans *spans)
{
    void *callers[MAX_DEPTH];
    uint64_t addresses[MAX_DEPTH];
    const struct probesd_sample sample = {.size = sizeof sample,
                                          .pid = getpid(),
                                          .user_addresses = addresses,
                                          .user_count = (size_t)backtrace(callers, MAX_DEPTH)};

    for (size_t i = 0; i < sample.user_count; i++)
        addresses[i] = (uintptr_t)callers[i];
    return spans->unwinding->unwind(spans->unwinder, &sample);
}

static int sample(struct probesd_source *source, void *state)
{
    const struct spans *spans = state;
    const struct probesd_track_key thread = {.pid = getpid(), .tid = (int32_t)syscall(SYS_gettid)};
    const struct probesd_stack *stack = own_stack(spans);

    spans->tracks->event(source->writer, &thread, probesd_now(source), PROBESD_SLICE_BEGIN, "nap",
                         NULL, 0, stack);
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    spans->tracks->event(source->writer, &thread, probesd_now(source), PROBESD_SLICE_END, NULL,
                         NULL, 0, NULL);
    return 0;
}

static void destroy(struct probesd_source *source, void *state)
{
    const struct spans *spans = state;

    (void)source;
    if (spans->unwinder)
        spans->unwinding->destroy(spans->unwinder);
}

const struct probesd_plugin probesd_plugin_entry = {
    .size = sizeof(struct probesd_plugin),
    .abi_major = PROBESD_ABI_MAJOR,
    .name = "example.spans",
    .help = "Spans on a thread's track, with stacks",
    .state_size = sizeof(struct spans),
    .setup = setup,
    .sample = sample,
    .destroy = destroy,
};

#include "tools/common/viewer.h"

#include "tools/common/install_paths.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    BLOCK_SIZE = 64 * 1024,
    POLL_MS = 100,
};

struct viewer {
    int input;     /* the process's */
    int source;    /* a file, or the reading end of the session's pipe; or -1 */
    int write_end; /* of that pipe, or -1 */
    GThread *relay;
    atomic_bool is_complete;
};

/* After Ctrl-C there are still the last events to show. */
static void ignore_sigint(void *data G_GNUC_UNUSED)
{
    signal(SIGINT, SIG_IGN);
}

struct viewer *viewer_start(const char *command, pid_t *pid, GError **error)
{
    g_autofree char *program = beside_program("probesctl");
    char *argv[] = {program, (char *)command, (char *)"-", NULL};
    g_autoptr(GError) cause = NULL;
    int input;

    if (!g_spawn_async_with_pipes(NULL, argv, NULL,
                                  G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES, ignore_sigint,
                                  NULL, pid, &input, NULL, NULL, &cause)) {
        fail(error, EIO, "cannot show the events: %s", cause->message);
        return NULL;
    }
    struct viewer *viewer = g_new(struct viewer, 1);
    *viewer = (struct viewer){.input = input, .source = -1, .write_end = -1};
    return viewer;
}

static bool pass_on(const struct viewer *viewer, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t written = TEMP_FAILURE_RETRY(write(viewer->input, bytes + done, size - done));

        if (written < 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

static void *relay(void *data)
{
    struct viewer *viewer = data;
    const bool is_pipe = viewer->write_end >= 0;
    struct pollfd readable = {.fd = is_pipe ? viewer->source : -1, .events = POLLIN};
    g_autofree char *block = g_malloc(BLOCK_SIZE);

    for (off_t offset = 0;;) {
        const bool is_complete = atomic_load(&viewer->is_complete);
        const ssize_t size = is_pipe ? read(viewer->source, block, BLOCK_SIZE)
                                     : pread(viewer->source, block, BLOCK_SIZE, offset);

        if (size <= 0 && is_complete)
            break;
        if (size <= 0)
            poll(&readable, 1, POLL_MS);
        /* The pipe is drained even if the viewer has gone, so that the session can stop. */
        else if (!pass_on(viewer, block, (size_t)size) && !is_pipe)
            break;
        offset += MAX(size, 0);
    }
    close(viewer->input);
    return NULL;
}

static bool start_relay(struct viewer *viewer, GError **error)
{
    if (viewer->source >= 0)
        viewer->relay = g_thread_try_new("probesd-viewer", relay, viewer, NULL);
    return viewer->relay || fail(error, EIO, "cannot show the events: %s", g_strerror(errno));
}

bool viewer_follow_file(struct viewer *viewer, int fd, GError **error)
{
    viewer->source = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    return start_relay(viewer, error);
}

int viewer_open_pipe(struct viewer *viewer, GError **error)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) == 0) {
        viewer->source = ends[0];
        viewer->write_end = ends[1];
    }
    return start_relay(viewer, error) ? viewer->write_end : -1;
}

void viewer_end_input(struct viewer *viewer)
{
    atomic_store(&viewer->is_complete, true);
}

void viewer_free(struct viewer *viewer)
{
    viewer_end_input(viewer);
    if (viewer->relay)
        g_thread_join(viewer->relay);
    else
        close(viewer->input);
    if (viewer->source >= 0)
        close(viewer->source);
    if (viewer->write_end >= 0)
        close(viewer->write_end);
    g_free(viewer);
}

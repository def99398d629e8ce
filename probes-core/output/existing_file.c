#include "output/existing_file.h"

#include "lib/frame.h"
#include "output/file_lock.h"
#include "trace.pb-c.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    /* Holds a whole packet, of Perfetto's too. */
    EXAMINED_SIZE = 1024 * 1024
};

static bool is_trace_packet(const void *bytes, size_t size)
{
    Pftrace__Packet *packet = pftrace__packet__unpack(NULL, size, bytes);
    const bool is_one =
        packet && (packet->sequence_id || packet->has_deflated_packets || packet->has_zstd_packets);

    pftrace__packet__free_unpacked(packet, NULL);
    return is_one;
}

/* Traces have no magic number, and begin with the byte of a newline. One may end anywhere. */
static bool is_trace(int fd)
{
    g_autofree uint8_t *bytes = g_malloc(EXAMINED_SIZE);
    const ssize_t size = pread(fd, bytes, EXAMINED_SIZE, 0);
    bool has_packet = false;
    size_t offset = 0;
    const void *packet;
    size_t packet_size;
    int framing;

    if (size < 0)
        return false;
    while ((framing = next_frame(bytes, (size_t)size, &offset, &packet, &packet_size)) > 0)
        has_packet = has_packet || is_trace_packet(packet, packet_size);
    return has_packet && framing != -EBADMSG;
}

static bool may_replace(int fd, bool force, GError **error)
{
    struct stat status;

    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return fail(error, EIO, "it is not a regular file");
    if (!file_lock(fd))
        return fail(error, EIO, FILE_IS_LOCKED);
    return force || status.st_size == 0 || is_trace(fd) ||
           fail(error, EIO, "it is not a trace, and only --force replaces it");
}

int existing_file_reserve(int directory, const char *name, int flags, bool force, GError **error)
{
    const int fd = openat(directory, name, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC | flags);

    if (fd < 0) {
        fail(error, EIO, "%s", g_strerror(errno));
    } else if (!may_replace(fd, force, error)) {
        close(fd);
        return -1;
    }
    return fd;
}

/* Copies the pages that a trace_pipe_raw holds to standard output, where cat would wait for more.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    static char page[1 << 20];
    ssize_t size;

    if (argc != 2)
        errx(2, "usage: drain TRACE_PIPE_RAW");
    const int fd = open(argv[1], O_RDONLY | O_NONBLOCK);
    if (fd < 0)
        err(1, "%s", argv[1]);
    while ((size = read(fd, page, sizeof page)) > 0)
        if (write(STDOUT_FILENO, page, (size_t)size) != size)
            err(1, "standard output");
    /* ENODEV is a CPU that has never been online. */
    if (size < 0 && errno != EAGAIN && errno != ENODEV)
        err(1, "%s", argv[1]);
    return 0;
}

#include "reports/printer.h"

#include "lib/error.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

static const char hex_digits[] = "0123456789abcdef";

struct printer *printer_new(int fd)
{
    struct printer *printer = g_new(struct printer, 1);

    printer->at = printer->buffer;
    printer->fd = fd;
    printer->failure = 0;
    printer->is_unused = true;
    return printer;
}

void printer_flush(struct printer *printer)
{
    for (const char *from = printer->buffer; from < printer->at && !printer->failure;) {
        const ssize_t written = write(printer->fd, from, (size_t)(printer->at - from));

        if (written >= 0)
            from += written;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = printer->fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            printer->failure = errno;
    }
    printer->is_unused &= printer->at == printer->buffer;
    printer->at = printer->buffer;
}

bool printer_finish(struct printer *printer, GError **error)
{
    printer_flush(printer);
    const int failure = printer->failure;
    g_free(printer);
    return !failure || failure == EPIPE ||
           fail(error, EIO, "cannot write to standard output: %s", g_strerror(failure));
}

void printer_add(struct printer *printer, const char *text)
{
    for (size_t left = strlen(text), size; (size = MIN(left, PRINTER_ROOM));
         left -= size, text += size)
        printer->at = mempcpy(printer_room(printer, printer->at), text, size);
}

char *print_hex_bytes(struct printer *printer, char *at, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        at = printer_room(printer, at);
        *at++ = hex_digits[(uint8_t)bytes[i] >> 4];
        *at++ = hex_digits[bytes[i] & 0xf];
    }
    return at;
}

void label_set(struct label *label, const char *text, const char *end)
{
    label->size = (size_t)(end - text);
    g_free(label->text);
    label->text = g_malloc0(label->size + LABEL_PADDING);
    memcpy(label->text, text, label->size);
}

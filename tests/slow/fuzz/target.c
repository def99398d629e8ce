#include "slow/fuzz/target.h"

#include "reader/trace_reader.h"

#include <sys/mman.h>
#include <unistd.h>

#define SEPARATOR "\n%%\n"

uint8_t input_take_byte(struct input *input)
{
    if (!input->size)
        return 0;
    input->size--;
    return *input->bytes++;
}

struct input input_take_part(struct input *input)
{
    const uint8_t *end = memmem(input->bytes, input->size, SEPARATOR, strlen(SEPARATOR));
    const struct input part = {input->bytes, end ? (size_t)(end - input->bytes) : input->size};
    const size_t taken = part.size + (end ? strlen(SEPARATOR) : 0);

    *input = (struct input){input->bytes + taken, input->size - taken};
    return part;
}

char *input_take_text(struct input *input)
{
    const struct input part = input_take_part(input);

    return g_strndup((const char *)part.bytes, strnlen((const char *)part.bytes, part.size));
}

int memory_file_new(const char *name)
{
    const int fd = memfd_create(name, MFD_CLOEXEC);
    g_autofree char *directory = g_path_get_dirname(name);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);

    unlink(name);
    if (fd < 0 || g_mkdir_with_parents(directory, 0700) != 0 || symlink(path, name) != 0)
        g_error("cannot make %s: %s", name, g_strerror(errno));
    return fd;
}

void memory_file_set(int fd, struct input contents)
{
    g_assert_true(pwrite(fd, contents.bytes, contents.size, 0) == (ssize_t)contents.size &&
                  ftruncate(fd, (off_t)contents.size) == 0);
}

static void ignore_event(const struct trace_event *event G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
}

void check_readable(const FakeHost *host, uint64_t event_count)
{
    const struct trace_visitor visitor = {.event = ignore_event};
    struct trace_summary summary = {0};
    g_autoptr(GError) error = NULL;

    if (host->trace->len) {
        FILE *stream = fmemopen(host->trace->data, host->trace->len, "r");

        trace_read_stream(stream, "the output", &visitor, &summary, &error);
        fclose(stream);
    }
    g_assert_no_error(error);
    g_assert_false(summary.is_cut);
    g_assert_cmpuint(summary.unreadable_packets, ==, 0);
    g_assert_cmpuint(summary.unreadable_events, ==, 0);
    g_assert_cmpuint(summary.event_count, ==, event_count);
}

#include "slow/fuzz/target.h"

#include "reader/reader.h"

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

void check_readable(const FakeHost *host, uint64_t event_count)
{
    const struct reader_input input = {.name = "the output",
                                       .bytes = wire_of(host->trace->data, host->trace->len)};
    g_autoptr(GError) error = NULL;
    g_autoptr(Reader) reader = reader_open_input(&input, &error);
    uint64_t count = 0;

    g_assert_no_error(error);
    for (const struct trace_record *record; (record = reader_next(reader, &error));)
        count += record->kind == RECORD_EVENT && reader_decode(reader);
    const struct reading_status *status = reader_status(reader);
    g_assert_no_error(error);
    g_assert_false(status->is_cut || status->is_damaged);
    g_assert_cmpuint(status->unreadable_packets, ==, 0);
    g_assert_cmpuint(status->unreadable_events, ==, 0);
    g_assert_cmpuint(count, ==, event_count);
}

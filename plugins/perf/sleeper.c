#include "perf/sleeper.h"

#include "lib/text_file.h"
#include "perf/decode.h"

#include <fcntl.h>
#include <sys/uio.h>

enum {
    STACK_COPY = 64 << 10,
};

static uint64_t status_number(const GString *text, const char *key)
{
    const char *at = find_line(text->str, key);
    uint64_t number;

    return next_number(&at, &number) ? number : 0;
}

bool read_thread_status(int32_t tid, struct thread_status *status)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const char *state =
        text_read(text, AT_FDCWD, "/proc/%d/status", tid) ? find_line(text->str, "State:\t") : NULL;

    if (state)
        *status =
            (struct thread_status){.pid = (int32_t)status_number(text, "Tgid:"),
                                   .state = *state,
                                   .switches = status_number(text, "voluntary_ctxt_switches:") +
                                               status_number(text, "nonvoluntary_ctxt_switches:")};
    return state != NULL;
}

/* The line ends with the stack pointer and the program counter, which a kernel thread has as 0. */
static bool read_registers(int32_t tid, uint64_t *registers)
{
    g_autoptr(GString) text = g_string_new(NULL);
    char *last =
        text_read(text, AT_FDCWD, "/proc/%d/syscall", tid) ? strrchr(text->str, ' ') : NULL;

    if (!last)
        return false;
    *last = '\0';
    const char *before = strrchr(text->str, ' ');
    registers[PROGRAM_COUNTER] = g_ascii_strtoull(last + 1, NULL, 16);
    registers[STACK_POINTER] = before ? g_ascii_strtoull(before + 1, NULL, 16) : 0;
    return registers[STACK_POINTER] != 0;
}

/* Appends the names in lines such as "[<0>] do_nanosleep+0x5c/0x170" to the sample. */
static struct sample *with_kernel_frames(const struct probesd_sample *user, const GString *text)
{
    size_t lines = 0;

    for (const char *at = text->str; (at = strchr(at, '\n')); at++)
        lines++;
    /* The counts make room for the names and their pointers, in the same allocation. */
    const size_t words = lines + text->len / sizeof(uint64_t) + 1;
    uint64_t *room = g_new0(uint64_t, words);
    struct sample *sample = sample_new(user, room, words);
    g_free(room);

    const char **names = (const char **)sample->data;
    char *rest = memcpy(sample->data + lines, text->str, text->len + 1);

    sample->counts = NULL;
    sample->captured.kernel_functions = names;
    for (char *line; (line = next_line(&rest));) {
        char *name = strchr(line, ' ');

        if (name && !g_ascii_isdigit(*++name))
            names[sample->captured.kernel_count++] = strsep(&name, "+");
    }
    return sample;
}

struct sample *sleeper_sample(int32_t tid, const struct thread_status *status)
{
    g_autoptr(GString) kernel_stack = g_string_new(NULL);
    g_autoptr(GByteArray) stack = g_byte_array_set_size(g_byte_array_new(), STACK_COPY);
    uint64_t registers[MAX_REGISTERS] = {0};
    struct probesd_sample user = {.pid = status->pid};
    struct thread_status after;

    if (PROBESD_UNWIND_REGISTERS != 0 && read_registers(tid, registers)) {
        const struct iovec to = {stack->data, STACK_COPY};
        const struct iovec from = {(void *)(uintptr_t)registers[STACK_POINTER], STACK_COPY};
        const ssize_t size = process_vm_readv(tid, &to, 1, &from, 1, 0);

        user.registers = registers;
        user.stack = stack->data;
        user.stack_size = (size_t)MAX(size, 0);
    }
    text_read(kernel_stack, AT_FDCWD, "/proc/%d/stack", tid);
    if (!read_thread_status(tid, &after) || after.state != status->state ||
        after.switches != status->switches)
        return NULL;
    return with_kernel_frames(&user, kernel_stack);
}

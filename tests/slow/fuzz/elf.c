/* Naming and unwinding in a program. The input is its file, and serves as its stack too. */
#include "services/elf/demangle.h"
#include "services/elf_functions.h"
#include "services/unwinder.h"
#include "slow/fuzz/target.h"

#include <elf.h>
#include <sys/stat.h>

#define BASE UINT64_C(0x100000)
#define STACK UINT64_C(0x7000)

enum {
    SAMPLES = 24,
    STACK_WORDS = 64,
    /* No process has it. */
    PID = 5000000,
};

static int program_fd;
static char program_path[32];

static void prepare(void)
{
    program_fd = memory_file_new("program");
    g_snprintf(program_path, sizeof program_path, "/proc/self/fd/%d", program_fd);
}

static void note_function(void *offsets, const struct probesd_elf_function *function)
{
    const uint64_t middle = function->file_offset + function->code_size / 2;

    g_assert_true(strlen(function->symbol) && strlen(function->name) < MAX_NAME_SIZE);
    g_array_append_val(offsets, middle);
}

static void check_stack(struct probesd_unwinder *unwinder, const struct probesd_stack *stack)
{
    g_assert_true(stack->count <= PROBESD_MAX_FRAMES && (stack->count || stack->is_truncated));
    /* This reads every string. */
    unwinder_service.release(unwinder, unwinder_service.keep(unwinder, stack));
}

static void unwind_samples(const struct machine *machine, struct input input, const GArray *offsets,
                           const struct probesd_mapping *mapping)
{
    struct probesd_unwinder *unwinder = unwinder_new(machine, NULL);
    uint64_t stack[STACK_WORDS];
    uint64_t registers[REGISTER_COUNT];

    unwinder_service.add_mapping(unwinder, mapping);
    /* Links of a chain of frames and return addresses, in turn. */
    for (size_t i = 0; i < STACK_WORDS; i++)
        stack[i] = i % 2 ? BASE + g_array_index(offsets, uint64_t, i / 2 % offsets->len)
                         : STACK + (uint64_t)input.bytes[i * input.size / STACK_WORDS] * 8;
    for (guint i = 0; i < MIN(offsets->len, SAMPLES); i++) {
        for (size_t r = 0; r < machine->register_count; r++)
            registers[r] = machine->sample_order[r] == REGISTER_PC
                               ? BASE + g_array_index(offsets, uint64_t, i)
                           : machine->sample_order[r] == machine->sp ? STACK
                                                                     : stack[r] * (i % 4 > 0);
        const struct probesd_sample sample = {.size = sizeof sample,
                                              .pid = PID,
                                              .user_addresses = stack,
                                              .user_count = STACK_WORDS,
                                              .registers = registers,
                                              .stack = stack,
                                              .stack_size = sizeof stack};
        check_stack(unwinder, unwinder_service.unwind(unwinder, &sample));
    }
    unwinder_service.destroy(unwinder);
}

static void run(struct input input)
{
    g_autoptr(GArray) offsets = g_array_new(false, false, sizeof(uint64_t));
    struct stat status;

    memory_file_set(program_fd, input);
    if (elf_function_service.for_each(program_fd, program_path, note_function, offsets) != 0)
        return;
    for (uint64_t offset = 1; offset < input.size; offset += input.size / 8 + 1)
        g_array_append_val(offsets, offset);
    g_assert_cmpint(fstat(program_fd, &status), ==, 0);
    const struct probesd_mapping mapping = {
        sizeof mapping, PID, BASE, input.size, .inode = status.st_ino, .path = program_path};
    unwind_samples(input.bytes[offsetof(Elf64_Ehdr, e_machine)] == EM_AARCH64 ? &machine_arm64
                                                                              : &machine_x86_64,
                   input, offsets, &mapping);
}

const struct fuzz_target elf_target = {"elf", prepare, run};

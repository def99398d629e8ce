#include "services/unwind/machine.h"

#include <elf.h>
#include <glib.h>

#define X86_SIGNAL_RETURN "\x48\xc7\xc0\x0f\0\0\0\x0f\x05" /* mov $15, %rax; syscall */
#define ARM64_SIGNAL_RETURN "\x68\x11\x80\xd2\x01\0\0\xd4" /* mov x8, #139; svc #0 */

enum {
    RAX,
    RDX,
    RCX,
    RBX,
    RSI,
    RDI,
    RBP,
    RSP,
    X86_RETURN_ADDRESS = 16
};

static bool x86_ends_in_call(const uint8_t code[CALL_SIZE])
{
    if (code[CALL_SIZE - 5] == 0xe8)
        return true;
    /* An indirect call is 0xff, a ModRM byte with 2 in its middle, and what that byte asks for. */
    for (int length = 2; length < CALL_SIZE; length++) {
        const uint8_t *call = code + CALL_SIZE - length;
        const int mode = call[1] >> 6;
        const int base = call[1] & 7;
        const bool has_index = mode != 3 && base == 4;
        const bool is_absolute = mode == 0 && (has_index && length > 2 ? call[2] & 7 : base) == 5;

        if (call[0] == 0xff && (call[1] >> 3 & 7) == 2 &&
            length == 2 + has_index + (mode == 1) + 4 * (mode == 2 || is_absolute))
            return true;
    }
    return false;
}

static bool x86_is_return(const uint8_t code[4])
{
    return code[0] == 0xc3;
}

static bool take_code(const uint8_t **at, const char *code)
{
    const bool is_there = memcmp(*at, code, strlen(code)) == 0;

    *at += is_there ? strlen(code) : 0;
    return is_there;
}

static struct prologue x86_read_prologue(const uint8_t code[PROLOGUE_SIZE])
{
    const uint8_t *at = code;
    int32_t pushed = 0;
    int32_t size = 0;

    take_code(&at, "\xf3\x0f\x1e\xfa");      /* endbr64 */
    if (!take_code(&at, "\x55\x48\x89\xe5")) /* push %rbp; mov %rsp, %rbp */
        return (struct prologue){0, -1};
    const size_t sets_frame_pointer = (size_t)(at - code);
    /* Pushes, of which those of r8 to r15 have a prefix. */
    for (; pushed < 8 * MAX_SAVED && (at[*at == 0x41] & 0xf8) == 0x50; pushed += 8)
        at += 1 + (*at == 0x41);
    if (take_code(&at, "\x48\x83\xec")) /* sub $N, %rsp */
        size = *at;
    else if (take_code(&at, "\x48\x83\xc4\x80")) /* add $-128, %rsp */
        size = 128;
    else if (take_code(&at, "\x48\x81\xec"))
        memcpy(&size, at, sizeof size);
    return (struct prologue){sets_frame_pointer,
                             size >= 0 && size < INT32_MAX / 2 ? pushed + size : -1};
}

const struct machine machine_x86_64 = {
    .elf_machine = EM_X86_64,
    .sp = RSP,
    .fp = RBP,
    .return_column = X86_RETURN_ADDRESS,
    .address_mask = UINT64_MAX,
    .saved = {RBP, RBX, 12, 13, 14, 15},
    .saved_count = 6,
    .register_count = 17,
    .sample_order = (const uint8_t[]){RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP, REGISTER_PC, 8, 9, 10,
                                      11, 12, 13, 14, 15},
    .signal_order = (const uint8_t[]){8, 9, 10, 11, 12, 13, 14, 15, RDI, RSI, RBP, RBX, RDX, RAX,
                                      RCX, RSP, REGISTER_PC},
    .signal_offset = 40, /* of uc_mcontext */
    .signal_return = X86_SIGNAL_RETURN,
    .signal_return_size = sizeof X86_SIGNAL_RETURN - 1,
    .ends_in_call = x86_ends_in_call,
    .is_return = x86_is_return,
    .read_prologue = x86_read_prologue,
};

static uint32_t instruction_at(const uint8_t *code)
{
    uint32_t instruction;

    memcpy(&instruction, code, sizeof instruction);
    return GUINT32_FROM_LE(instruction);
}

static bool arm64_ends_in_call(const uint8_t code[CALL_SIZE])
{
    const uint32_t last = instruction_at(code + CALL_SIZE - 4);

    return (last & 0xfc000000) == 0x94000000 || (last & 0xfefff000) == 0xd63f0000; /* bl, blr */
}

static bool arm64_is_return(const uint8_t code[4])
{
    return (instruction_at(code) & 0xfffff000) == 0xd65f0000;
}

static struct prologue arm64_read_prologue(const uint8_t code[PROLOGUE_SIZE])
{
    for (size_t at = 0; at < PROLOGUE_SIZE && !arm64_is_return(code + at); at += 4)
        if ((instruction_at(code + at) & 0xffc003ff) == 0x910003fd) /* add x29, sp, #N */
            return (struct prologue){at + 4, -1};
    return (struct prologue){0, -1};
}

static const uint8_t arm64_order[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                      11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                      22, 23, 24, 25, 26, 27, 28, 29, 30, 31, REGISTER_PC};

const struct machine machine_arm64 = {
    .elf_machine = EM_AARCH64,
    .sp = 31,
    .fp = 29,
    .return_column = 30,
    .has_link_register = true,
    .address_mask = (UINT64_C(1) << 48) - 1,
    .saved = {29},
    .saved_count = 1,
    .register_count = G_N_ELEMENTS(arm64_order),
    .sample_order = arm64_order,
    .signal_order = arm64_order,
    .signal_offset = 128 + 176 + 8, /* past the siginfo, to uc_mcontext, to its registers */
    .signal_return = ARM64_SIGNAL_RETURN,
    .signal_return_size = sizeof ARM64_SIGNAL_RETURN - 1,
    .ends_in_call = arm64_ends_in_call,
    .is_return = arm64_is_return,
    .read_prologue = arm64_read_prologue,
};

const struct machine *native_machine(void)
{
#if defined(__x86_64__)
    return &machine_x86_64;
#elif defined(__aarch64__)
    return &machine_arm64;
#else
    return NULL;
#endif
}

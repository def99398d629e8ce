#include "fast/services/stepping.h"

#include <check.h>
#include <elf.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_COPY_SIZE = 65528,
    MAX_WALK = 127,
};

struct captured_registers {
    uint64_t values[33];
    uint64_t *pc;
    uint64_t *sp;
    uint64_t *fp;
};

/* Returns the signal that it has stopped with. */
static int await_stop(const Tracee *tracee)
{
    int status;

    ck_assert_int_eq(waitpid(tracee->pid, &status, 0), tracee->pid);
    ck_assert_msg(WIFSTOPPED(status), "the program has ended, with status %#x", (unsigned)status);
    return WSTOPSIG(status);
}

Tracee *tracee_start(const char *program, const char *argument)
{
    Tracee *tracee = g_new(Tracee, 1);

    *tracee = (Tracee){.pid = fork(), .copy_size = MAX_COPY_SIZE};
    if (!tracee->pid) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        execve(program, (char *[]){(char *)program, (char *)argument, NULL},
               (char *[]){(char *)"GODEBUG=asyncpreemptoff=1", NULL});
        _exit(127);
    }
    for (long number; (number = await_stop(tracee)) != SIGSTOP;) {
        ptrace(PTRACE_SETOPTIONS, tracee->pid, NULL, PTRACE_O_EXITKILL);
        ptrace(PTRACE_CONT, tracee->pid, NULL, number == SIGTRAP ? 0 : number);
    }
    tracee->unwinder = unwinder_service.create(NULL, NULL);
    return tracee;
}

void tracee_free(Tracee *tracee)
{
    unwinder_service.destroy(tracee->unwinder);
    if (tracee->pid) {
        kill(tracee->pid, SIGKILL);
        waitpid(tracee->pid, NULL, 0);
    }
    g_free(tracee);
}

static void capture_registers(const Tracee *tracee, struct captured_registers *registers)
{
    uint64_t *values = registers->values;
    uint64_t kernel[40];
    struct iovec place = {kernel, sizeof kernel};

    ck_assert_int_eq(ptrace(PTRACE_GETREGSET, tracee->pid, NT_PRSTATUS, &place), 0);
#ifdef __x86_64__
    struct user_regs_struct r;

    memcpy(&r, kernel, sizeof r);
    *registers =
        (struct captured_registers){{r.rax, r.rbx, r.rcx, r.rdx, r.rsi, r.rdi, r.rbp, r.rsp, r.rip,
                                     r.r8, r.r9, r.r10, r.r11, r.r12, r.r13, r.r14, r.r15},
                                    &values[8],
                                    &values[7],
                                    &values[6]};
#else
    *registers = (struct captured_registers){{0}, &values[32], &values[31], &values[29]};
    memcpy(values, kernel, sizeof registers->values);
#endif
}

static size_t read_memory(const Tracee *tracee, uint64_t address, void *bytes, size_t size)
{
    const ssize_t count = process_vm_readv(tracee->pid, &(struct iovec){bytes, size}, 1,
                                           &(struct iovec){(void *)(uintptr_t)address, size}, 1, 0);

    return (size_t)MAX(count, 0);
}

char *fold_stack(const struct probesd_stack *stack, bool shows_lines)
{
    GString *text = g_string_new(stack->is_truncated ? ";" PROBESD_TRUNCATED ";" : ";");

    for (uint32_t i = stack->count; i--;) {
        const struct probesd_frame *frame = &stack->frames[i];

        if (frame->function)
            g_string_append(text, frame->function);
        else
            g_string_append_printf(text, "{%s}", frame->module);
        if (shows_lines && frame->source_file)
            g_string_append_printf(text, " %s:%u", frame->source_file, frame->line);
        g_string_append_c(text, ';');
    }
    return g_string_free(text, false);
}

char *tracee_stack(Tracee *tracee)
{
    static uint8_t copy[MAX_COPY_SIZE];
    struct captured_registers registers;
    uint64_t walk[MAX_WALK];
    struct probesd_sample sample = {.size = sizeof sample,
                                    .pid = tracee->pid,
                                    .user_addresses = walk,
                                    .registers = registers.values,
                                    .stack = copy};

    capture_registers(tracee, &registers);
    sample.stack_size = read_memory(tracee, *registers.sp, copy, tracee->copy_size);
    for (uint64_t link[] = {*registers.fp, *registers.pc};
         tracee->has_kernel_walk && sample.user_count < MAX_WALK;) {
        walk[sample.user_count++] = link[1];
        if (read_memory(tracee, link[0], link, sizeof link) != sizeof link)
            break;
    }
    if (tracee->lacks_frame_pointer)
        *registers.fp = 0;
    return fold_stack(unwinder_service.unwind(tracee->unwinder, &sample), tracee->shows_lines);
}

void tracee_step_to(Tracee *tracee, const char *ending)
{
    for (;; await_stop(tracee)) {
        g_autofree char *stack = tracee_stack(tracee);

        if (g_str_has_suffix(stack, ending))
            return;
        ptrace(PTRACE_SINGLESTEP, tracee->pid, NULL, NULL);
    }
}

char *tracee_step(Tracee *tracee)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GString *text = g_string_new(NULL);

    for (long number = SIGTRAP; number != SIGSTOP; number = await_stop(tracee)) {
        char *stack = tracee_stack(tracee);

        if (g_hash_table_add(seen, stack))
            g_string_append_printf(text, "%s\n", stack);
        ptrace(PTRACE_SINGLESTEP, tracee->pid, NULL, number == SIGTRAP ? 0 : number);
    }
    return g_string_free(text, false);
}

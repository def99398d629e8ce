#include "model/value_names.h"

#include <sys/syscall.h>
#include <sys/utsname.h>

enum {
    PREEMPTED = 0x100,
    PREEMPTED_BEFORE_4_14 = 0x1000,
    PREEMPTED_BEFORE_4_8 = 0x800,
    FIRST_CHANGED_STATE = 0x40,
    SYSCALL_NUMBERS = 8192,
};

static bool is_native(const char *machine)
{
    struct utsname own;

    /* A 32-bit build has other numbers than the 64-bit kernel that it may run on. */
    return machine && uname(&own) == 0 && strcmp(own.machine, machine) == 0 &&
           (sizeof(long) == 8 || !strstr(machine, "64"));
}

struct dialect dialect_of(const struct trace_facts *facts)
{
    const char *release = facts->kernel_release;

    return (struct dialect){.preempted_bit =
                                !release || strverscmp(release, "4.14") >= 0 ? PREEMPTED
                                : strverscmp(release, "4.8") >= 0            ? PREEMPTED_BEFORE_4_14
                                                                             : PREEMPTED_BEFORE_4_8,
                            .has_native_syscalls = is_native(facts->machine)};
}

const char *state_word(struct dialect dialect, uint64_t state)
{
    static const char *const by_bit[] = {"S", "D", "T", "t", "X", "Z", "P", "I"};

    if (state_is_runnable(dialect, state))
        return state ? "R+" : "R";
    if (state & (state - 1) ||
        state >= (dialect.preempted_bit == PREEMPTED ? PREEMPTED : FIRST_CHANGED_STATE))
        return NULL;
    return by_bit[__builtin_ctzll(state)];
}

const char *syscall_word(struct dialect dialect, uint64_t number)
{
    static const struct {
        unsigned long number;
        const char *name;
    } calls[] = {
#define SYSCALL(name) {__NR_##name, #name},
#include "syscall-names.inc"
#undef SYSCALL
    };
    static const char *by_number[SYSCALL_NUMBERS];
    static bool is_filled;

    for (size_t i = 0; !is_filled && i < G_N_ELEMENTS(calls); i++)
        if (calls[i].number < SYSCALL_NUMBERS)
            by_number[calls[i].number] = calls[i].name;
    is_filled = true;
    return dialect.has_native_syscalls && number < SYSCALL_NUMBERS ? by_number[number] : NULL;
}

const char *softirq_word(uint64_t vector)
{
    static const char *const words[] = {"HI",       "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
                                        "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU"};

    return vector < G_N_ELEMENTS(words) ? words[vector] : NULL;
}

const char *kprobe_word(uint64_t type)
{
    static const char *const words[] = {NULL, "entry", "return", "hit"};

    return type < G_N_ELEMENTS(words) ? words[type] : NULL;
}

#include "lib/syscall_table.h"

#include <fnmatch.h>
#include <sys/utsname.h>

const struct syscall syscall_table[] = {
#include "syscalls.inc"
};

const size_t syscall_count = sizeof syscall_table / sizeof *syscall_table;

enum architecture architecture_named(const char *machine)
{
    static const struct {
        const char *glob;
        enum architecture architecture;
    } machines[] = {{"x86_64", ARCH_X86_64},       {"i?86", ARCH_I386},
                    {"aarch64*", ARCH_GENERIC},    {"riscv64", ARCH_GENERIC},
                    {"loongarch64", ARCH_GENERIC}, {"armv*", ARCH_ARM},
                    {"ppc64*", ARCH_PPC64},        {"s390x", ARCH_S390X}};

    for (size_t i = 0; machine && i < sizeof machines / sizeof *machines; i++)
        if (fnmatch(machines[i].glob, machine, 0) == 0)
            return machines[i].architecture;
    return ARCH_UNKNOWN;
}

enum architecture architecture_of_kernel(void)
{
    struct utsname names;
    const enum architecture named = architecture_named(uname(&names) == 0 ? names.machine : NULL);

    /* Under setarch, a 64-bit kernel calls itself a 32-bit one. */
    if (sizeof(long) == 8 && (named == ARCH_I386 || named == ARCH_ARM))
        return named == ARCH_I386 ? ARCH_X86_64 : ARCH_GENERIC;
    return named;
}

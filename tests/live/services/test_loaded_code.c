/* The running kernel's symbols, while code comes and goes. */
#include "services/kernel_symbols.h"
#include "support/test.h"

#include <errno.h>
#include <linux/bpf.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MODULE "/module.ko"

enum {
    /* Longer than the service waits between two looks at the kernel. */
    SETTLING_US = 20 * 1000
};

struct program {
    int fd;
    uint64_t address; /* 0 without a JIT compiler */
    uint32_t size;
};

static struct program load_program(const char *name)
{
    static const struct bpf_insn code[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K},
                                           {.code = BPF_JMP | BPF_EXIT}};
    struct program program = {0};
    struct bpf_prog_info info = {.nr_jited_ksyms = 1,
                                 .jited_ksyms = (uintptr_t)&program.address,
                                 .nr_jited_func_lens = 1,
                                 .jited_func_lens = (uintptr_t)&program.size};
    union bpf_attr request;

    memset(&request, 0, sizeof request);
    request.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
    request.insns = (uintptr_t)code;
    request.insn_cnt = G_N_ELEMENTS(code);
    request.license = (uintptr_t) "";
    g_strlcpy(request.prog_name, name, sizeof request.prog_name);
    program.fd = (int)syscall(SYS_bpf, BPF_PROG_LOAD, &request, sizeof request);
    memset(&request, 0, sizeof request);
    request.info.bpf_fd = (uint32_t)program.fd;
    request.info.info_len = sizeof info;
    request.info.info = (uintptr_t)&info;
    syscall(SYS_bpf, BPF_OBJ_GET_INFO_BY_FD, &request, sizeof request);
    return program;
}

static const char *name_at(struct probesd_kernel_symbols *symbols, uint64_t address)
{
    struct probesd_kernel_symbol symbol;

    return kernel_symbol_service.find(symbols, address, &symbol) ? symbol.name : "";
}

START_TEST(a_bpf_program_has_its_own_name_or_none)
{
    const struct program early = load_program("early");
    const char *reason = "";
    struct probesd_kernel_symbols *symbols = kernel_symbol_service.open(&reason);

    ck_assert_msg(symbols, "kallsyms %s", reason);
    const struct program late = load_program("late");
    ck_assert(g_str_has_suffix(name_at(symbols, early.address + early.size - 1), "_early"));
    ck_assert(g_str_has_suffix(name_at(symbols, late.address + 1), "_late"));
    ck_assert_str_eq(name_at(symbols, late.address + late.size), "");

    const uint32_t generation = kernel_symbol_service.refresh(symbols);
    close(early.fd);
    g_usleep(SETTLING_US);
    ck_assert_uint_ne(kernel_symbol_service.refresh(symbols), generation);
    assert_lacks(name_at(symbols, early.address), "_early");
    assert_lacks(name_at(symbols, early.address), "_late");
    close(late.fd);
    kernel_symbol_service.close(symbols);
}
END_TEST

/* Guests have a module, which is loaded after the table is opened. */
START_TEST(a_module_is_named_while_it_is_loaded)
{
    const char *reason;
    struct probesd_kernel_symbols *symbols = kernel_symbol_service.open(&reason);

    for (int round = 0; round < 2; round++) {
        g_autoptr(Run) loading = RUN_PROGRAM(
            "sh", "-c",
            "insmod " MODULE
            " && tail -n 2000 /proc/kallsyms | grep ' t [a-z].*]$' | grep -v bpf | head -1");
        assert_status(loading, 0);
        g_auto(GStrv) words = g_strsplit_set(loading->out, " \t[]", 0);
        ck_assert_uint_ge(g_strv_length(words), 5);
        const uint64_t address = g_ascii_strtoull(words[0], NULL, 16) + 1;

        ck_assert_str_eq(name_at(symbols, address), words[2]);
        const uint32_t generation = kernel_symbol_service.refresh(symbols);
        g_autoptr(Run) unloading = RUN_PROGRAM("rmmod", words[4]);
        assert_status(unloading, 0);
        g_usleep(SETTLING_US);
        ck_assert_uint_ne(kernel_symbol_service.refresh(symbols), generation);
        ck_assert_str_eq(name_at(symbols, address), "");
    }
    kernel_symbol_service.close(symbols);
}
END_TEST

START_TEST(kallsyms_is_read_once_for_the_process)
{
    const char *reason;
    struct probesd_kernel_symbols *first = kernel_symbol_service.open(&reason);
    const uint64_t address = kernel_symbol_service.lowest_address(first);
    const char *name = name_at(first, address);

    kernel_symbol_service.close(first);
    struct probesd_kernel_symbols *second = kernel_symbol_service.open(&reason);
    ck_assert_str_ne(name, "");
    ck_assert_ptr_eq(name_at(second, address), name);
    kernel_symbol_service.close(second);
}
END_TEST

void add_tests(Suite *suite)
{
    if (!is_root_or_skip("the running kernel's symbols"))
        return;
    TCase *tests = add_case(suite, "loaded code");
    const struct program trial = load_program("trial");

    tcase_add_test(tests, kallsyms_is_read_once_for_the_process);
    if (access(MODULE, R_OK) == 0)
        tcase_add_test(tests, a_module_is_named_while_it_is_loaded);
    if (trial.address)
        tcase_add_test(tests, a_bpf_program_has_its_own_name_or_none);
    else
        say_skipped("this kernel compiles no BPF programs");
    if (trial.fd >= 0)
        close(trial.fd);
}

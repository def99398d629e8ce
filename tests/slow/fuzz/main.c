/* libFuzzer's entry points. `--target=NAME` chooses the target; libFuzzer ignores such flags. */
#include "slow/fuzz/target.h"

#define TARGET_FLAG "--target="

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static const struct fuzz_target *target;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    static const struct fuzz_target *const targets[] = {
        &config_target, &control_target,  &elf_target,       &jit_map_target,
        &format_target, &kallsyms_target, &page_target,      &printk_target,
        &proc_target,   &trace_target,    &trace_dat_target, &traced_target};
    const char *name = *argc > 1 && g_str_has_prefix((*argv)[1], TARGET_FLAG)
                           ? (*argv)[1] + strlen(TARGET_FLAG)
                           : "";

    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++)
        if (strcmp(name, targets[i]->name) == 0)
            target = targets[i];
    if (!target)
        g_error("the first argument must be " TARGET_FLAG "NAME; see docs/testing.md");
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    if (target->prepare)
        target->prepare();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    target->run((struct input){bytes, size});
    return 0;
}

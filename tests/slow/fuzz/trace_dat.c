/* trace-cmd's files, through a whole replay. The input is the file. */
#include "slow/fuzz/plugins.h"

static struct source_config source;
static int file;

static void prepare(void)
{
    /* Hidden pointers would differ from run to run. */
    source = source_from_json("{'name': 'linux.ftrace', 'ftrace_config': {'replay': 'trace.dat', "
                              "'raw_pointers': true, 'symbolize_ksyms': true}}");
    file = memory_file_new("trace.dat");
}

static void once_started(FakeHost *host, void *data G_GNUC_UNUSED)
{
    fake_host_await_finish(host);
}

static void run(struct input input)
{
    memory_file_set(file, input);
    run_source(&source, once_started, NULL);
}

const struct fuzz_target trace_dat_target = {"trace_dat", prepare, run};

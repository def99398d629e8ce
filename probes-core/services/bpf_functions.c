#include "services/bpf_functions.h"

#include "output/digest.h"

#include <linux/bpf.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    /* In one program; the kernel's limit. */
    MAX_FUNCTIONS = 256
};

/* The first members of union bpf_attr, for the commands that are used here. */
struct id_request {
    uint32_t id;
    uint32_t next_id;
};

struct info_request {
    uint32_t fd;
    uint32_t size;
    uint64_t info;
};

/* Returns 0 after the last. */
static uint32_t next_program(uint32_t id)
{
    struct id_request request = {.id = id};

    return syscall(SYS_bpf, BPF_PROG_GET_NEXT_ID, &request, sizeof request) == 0 ? request.next_id
                                                                                 : 0;
}

uint64_t bpf_programs_digest(void)
{
    uint64_t digest = 0;

    for (uint32_t id = 0; (id = next_program(id));)
        digest = digest_number(digest, id);
    return digest;
}

static void add_program(GArray *functions, int fd)
{
    uint64_t addresses[MAX_FUNCTIONS] = {0};
    uint32_t sizes[MAX_FUNCTIONS] = {0};
    uint64_t tags[MAX_FUNCTIONS] = {0};
    struct bpf_prog_info info = {.nr_jited_ksyms = MAX_FUNCTIONS,
                                 .jited_ksyms = (uintptr_t)addresses,
                                 .nr_jited_func_lens = MAX_FUNCTIONS,
                                 .jited_func_lens = (uintptr_t)sizes,
                                 .nr_prog_tags = MAX_FUNCTIONS,
                                 .prog_tags = (uintptr_t)tags};
    struct info_request request = {(uint32_t)fd, sizeof info, (uintptr_t)&info};

    if (syscall(SYS_bpf, BPF_OBJ_GET_INFO_BY_FD, &request, sizeof request) != 0)
        return;
    for (size_t i = 0; i < MAX_FUNCTIONS && addresses[i]; i++) {
        struct bpf_function function = {.address = addresses[i], .size = sizes[i]};
        /* As the kernel names them without BTF. */
        const char *name = i ? "F" : info.name;

        g_snprintf(function.name, sizeof function.name,
                   "bpf_prog_%016" G_GINT64_MODIFIER "x%s%.16s", GUINT64_FROM_BE(tags[i]),
                   *name ? "_" : "", name);
        g_array_append_val(functions, function);
    }
}

GArray *bpf_functions_read(void)
{
    GArray *functions = g_array_new(false, false, sizeof(struct bpf_function));

    for (uint32_t id = 0; (id = next_program(id));) {
        struct id_request request = {.id = id};
        const int fd = (int)syscall(SYS_bpf, BPF_PROG_GET_FD_BY_ID, &request, sizeof request);

        if (fd >= 0) {
            add_program(functions, fd);
            close(fd);
        }
    }
    return functions;
}

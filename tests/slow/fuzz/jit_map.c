/* A JIT compiler's map of its code. The input is the file. */
#include "services/unwind/jit_map.h"
#include "slow/fuzz/target.h"

#include <unistd.h>

static void run(struct input input)
{
    g_autofree char *text = g_strndup((const char *)input.bytes, input.size);
    struct jit_map *map = jit_map_new(getpid());

    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        char *name;
        const uint64_t start = g_ascii_strtoull(line, &name, 16);
        const uint64_t end = start + g_ascii_strtoull(name, &name, 16);

        jit_map_add_line(map, line);
        const char *first = jit_map_find(map, start);
        /* The latest line holds for all of its range. */
        if (end > start && name[0] == ' ' && name[1])
            g_assert_true(first && g_str_has_prefix(name + 1, first) &&
                          jit_map_find(map, end - 1) == first && jit_map_find(map, end) != first);
    }
    jit_map_free(map);
}

const struct fuzz_target jit_map_target = {"jit_map", NULL, run};

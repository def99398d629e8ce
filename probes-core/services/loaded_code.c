#include "services/loaded_code.h"

#include "lib/files.h"
#include "output/digest.h"
#include "services/bpf_functions.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

enum {
    /* The kernel frees code only after an RCU grace period, which takes about as long. */
    CHECK_PERIOD_US = 5000,
    /* A module that is still starting sends no uevent, so /proc/modules is read this often too. */
    MODULE_CHECK_PERIOD_US = 200 * 1000,
    /* How long after its event an address may still come to be named. */
    MAX_EVENT_DELAY_US = 2 * G_USEC_PER_SEC,
};

/* What was loaded at one time. */
struct listing {
    struct kallsyms *modules; /* or NULL */
    GArray *programs;         /* or NULL */
    int64_t replaced_at;
};

struct loaded_code {
    struct listing current;
    /* Recent listings, the oldest first. An address that one of them names otherwise gets no name,
     * since its event may be from before or after the change. */
    GArray *earlier;
    uint32_t generation;
    bool are_modules_stale; /* they are read when an address needs them */

    int64_t checked_at;
    int64_t modules_checked_at;
    uint64_t uevents;
    uint64_t modules_digest;
    uint64_t programs_digest;
};

uint64_t modules_digest(void)
{
    g_auto(GStrv) lines = file_read_lines(AT_FDCWD, "/proc/modules");
    uint64_t digest = 0;

    for (char **line = lines; *line; line++) {
        char path[128] = "/sys/module/";
        char state[16];
        struct stat status = {0};

        if (sscanf(*line, "%63s %*s %*s %*s %15s", path + strlen(path), state) != 2)
            continue;
        /* Each loading makes a new directory, also of a module that looks the same. */
        stat(path, &status);
        digest = digest_number(digest_text(digest_text(digest, path), state), status.st_ino);
    }
    return digest;
}

static void clear_listing(void *data)
{
    struct listing *listing = data;

    kallsyms_unref(listing->modules);
    g_clear_pointer(&listing->programs, g_array_unref);
}

struct loaded_code *loaded_code_new(struct kallsyms *table, uint64_t digest)
{
    struct loaded_code *code = g_new0(struct loaded_code, 1);

    code->earlier = g_array_new(false, false, sizeof(struct listing));
    g_array_set_clear_func(code->earlier, clear_listing);
    code->modules_digest = modules_digest();
    code->are_modules_stale = code->modules_digest != digest;
    code->current.modules = code->are_modules_stale ? NULL : kallsyms_ref(table);
    return code;
}

void loaded_code_free(struct loaded_code *code)
{
    clear_listing(&code->current);
    g_array_unref(code->earlier);
    g_free(code);
}

static void retire(struct loaded_code *code, struct listing listing)
{
    if (listing.modules || listing.programs)
        g_array_append_val(code->earlier, listing);
    code->generation++;
}

static void check_modules(struct loaded_code *code, int64_t now)
{
    g_autofree char *counter = file_read(AT_FDCWD, "/sys/kernel/uevent_seqnum");
    const uint64_t uevents = digest_text(0, counter);

    if (uevents == code->uevents && now - code->modules_checked_at < MODULE_CHECK_PERIOD_US)
        return;
    const uint64_t digest = modules_digest();
    code->uevents = uevents;
    code->modules_checked_at = now;
    if (digest == code->modules_digest)
        return;
    code->modules_digest = digest;
    code->are_modules_stale = true;
    retire(code, (struct listing){g_steal_pointer(&code->current.modules), NULL, now});
}

static void check_programs(struct loaded_code *code, int64_t now)
{
    const uint64_t digest = bpf_programs_digest();

    if (digest == code->programs_digest)
        return;
    code->programs_digest = digest;
    retire(code, (struct listing){NULL, code->current.programs, now});
    code->current.programs = bpf_functions_read();
}

uint32_t loaded_code_refresh(struct loaded_code *code)
{
    const int64_t now = g_get_monotonic_time();

    if (now - code->checked_at < CHECK_PERIOD_US)
        return code->generation;
    code->checked_at = now;
    while (code->earlier->len &&
           now - g_array_index(code->earlier, struct listing, 0).replaced_at > MAX_EVENT_DELAY_US) {
        g_array_remove_index(code->earlier, 0);
        code->generation++;
    }
    check_modules(code, now);
    check_programs(code, now);
    return code->generation;
}

static bool find_in(const struct listing *listing, uint64_t address,
                    struct probesd_kernel_symbol *symbol)
{
    bool is_loadable;

    for (guint i = 0; listing->programs && i < listing->programs->len; i++) {
        const struct bpf_function *function =
            &g_array_index(listing->programs, struct bpf_function, i);

        if (address - function->address < function->size) {
            *symbol = (struct probesd_kernel_symbol){function->name, function->address, 0};
            return true;
        }
    }
    /* The BPF programs that kallsyms had may be long gone. */
    return listing->modules && kallsyms_find(listing->modules, address, symbol, &is_loadable) &&
           !g_str_has_prefix(symbol->name, "bpf_prog_");
}

bool loaded_code_find(struct loaded_code *code, uint64_t address,
                      struct probesd_kernel_symbol *symbol)
{
    struct probesd_kernel_symbol other;

    loaded_code_refresh(code);
    if (code->are_modules_stale && !find_in(&code->current, address, symbol)) {
        code->current.modules = kallsyms_read_running(KALLSYMS_LOADABLE, NULL);
        code->are_modules_stale = false;
    }
    if (!find_in(&code->current, address, symbol))
        return false;
    for (guint i = 0; i < code->earlier->len; i++)
        if (find_in(&g_array_index(code->earlier, struct listing, i), address, &other) &&
            strcmp(other.name, symbol->name) != 0)
            return false;
    return true;
}

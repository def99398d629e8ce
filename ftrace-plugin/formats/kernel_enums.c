#include "formats/kernel_enums.h"

#include "lib/files.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#define BTF_DIRECTORY "/sys/kernel/btf/"

struct enumerator {
    uint64_t value;
    bool is_ambiguous; /* several enums have the name, with different values */
};

struct kernel_enums {
    bool is_loaded;
    struct btf *kernel;  /* or NULL */
    GHashTable *in_core; /* struct enumerator, by name */
    char *group;         /* whose modules were read last */
    GHashTable *in_modules;
};

static GHashTable *new_index(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

KernelEnums *kernel_enums_new(int directory)
{
    struct statfs filesystem;

    if (fstatfs(directory, &filesystem) != 0 || filesystem.f_type != TRACEFS_MAGIC)
        return NULL;
    KernelEnums *enums = g_new(KernelEnums, 1);
    *enums = (KernelEnums){.in_core = new_index(), .in_modules = new_index()};
    return enums;
}

void kernel_enums_free(KernelEnums *enums)
{
    btf__free(enums->kernel);
    g_hash_table_unref(enums->in_core);
    g_hash_table_unref(enums->in_modules);
    g_free(enums->group);
    g_free(enums);
}

static void add_enumerator(GHashTable *index, const char *name, uint64_t value)
{
    struct enumerator *known = g_hash_table_lookup(index, name);

    if (known)
        known->is_ambiguous |= known->value != value;
    else
        g_hash_table_insert(index, g_strdup(name),
                            g_memdup2(&(struct enumerator){value, false}, sizeof *known));
}

static void add_enums(GHashTable *index, const struct btf *btf, uint32_t first_id)
{
    for (uint32_t id = first_id; id < btf__type_cnt(btf); id++) {
        const struct btf_type *type = btf__type_by_id(btf, id);

        for (int i = 0; btf_is_enum(type) && i < btf_vlen(type); i++) {
            const struct btf_enum *entry = &btf_enum(type)[i];

            add_enumerator(index, btf__name_by_offset(btf, entry->name_off),
                           btf_kflag(type) ? (uint64_t)entry->val : (uint32_t)entry->val);
        }
        for (int i = 0; btf_is_enum64(type) && i < btf_vlen(type); i++)
            add_enumerator(index, btf__name_by_offset(btf, btf_enum64(type)[i].name_off),
                           btf_enum64_value(&btf_enum64(type)[i]));
    }
}

static void load_core(KernelEnums *enums)
{
    libbpf_set_print(NULL);
    enums->is_loaded = true;
    enums->kernel = btf__parse_raw(BTF_DIRECTORY "vmlinux");
    if (enums->kernel)
        add_enums(enums->in_core, enums->kernel, 1);
}

/* A group is named after its module, give or take a suffix: nvme_core, kvm_intel, kvmmmu. */
static void load_modules(KernelEnums *enums, const char *group)
{
    g_autoptr(GPtrArray) modules = directory_list(AT_FDCWD, BTF_DIRECTORY);

    g_free(enums->group);
    enums->group = g_strdup(group);
    g_hash_table_remove_all(enums->in_modules);
    for (guint i = 0; i < modules->len; i++) {
        const char *module = modules->pdata[i];

        if (!g_str_has_prefix(module, group) && !g_str_has_prefix(group, module))
            continue;
        g_autofree char *path = g_strconcat(BTF_DIRECTORY, module, NULL);
        struct btf *btf = btf__parse_raw_split(path, enums->kernel);
        if (btf)
            add_enums(enums->in_modules, btf, btf__type_cnt(enums->kernel));
        btf__free(btf);
    }
}

static bool find_in_btf(KernelEnums *enums, const char *group, const char *name, uint64_t *value)
{
    if (!enums->is_loaded)
        load_core(enums);
    if (enums->kernel && g_strcmp0(enums->group, group) != 0)
        load_modules(enums, group);
    const struct enumerator *found = g_hash_table_lookup(enums->in_modules, name);
    if (!found)
        found = g_hash_table_lookup(enums->in_core, name);
    if (!found || found->is_ambiguous)
        return false;
    *value = found->value;
    return true;
}

bool kernel_enums_find(KernelEnums *enums, const char *group, const char *name, uint64_t *value)
{
    static const struct {
        const char *name;
        uint64_t value;
    } stable[] = {
#include "stable-enums.inc"
    };

    for (size_t i = 0; i < G_N_ELEMENTS(stable); i++)
        if (strcmp(stable[i].name, name) == 0) {
            *value = stable[i].value;
            return true;
        }
    return enums && find_in_btf(enums, group, name, value);
}

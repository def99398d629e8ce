#include "lib/cpus.h"

#include "lib/files.h"

#include <fcntl.h>
#include <stdint.h>

#define CPU_DIRECTORY "/sys/devices/system/cpu/"

static GArray *new_set(void)
{
    return g_array_new(false, false, sizeof(int));
}

static bool parse_cpu(char *text, guint64 *cpu)
{
    return g_ascii_string_to_unsigned(g_strstrip(text), 10, 0, MAX_CPUS - 1, cpu, NULL);
}

GArray *cpus_parse(const char *list)
{
    g_auto(GStrv) ranges = g_strsplit(list, ",", -1);
    bool is_member[MAX_CPUS] = {false};

    for (char **range = ranges; *range; range++) {
        char *upper = *range;
        guint64 first;
        guint64 last;

        if (!parse_cpu(strsep(&upper, "-"), &first) || !parse_cpu(upper ? upper : *range, &last) ||
            last < first)
            return NULL;
        memset(is_member + first, true, last - first + 1);
    }
    GArray *cpus = new_set();
    for (int cpu = 0; cpu < MAX_CPUS; cpu++)
        if (is_member[cpu])
            g_array_append_val(cpus, cpu);
    return cpus;
}

GArray *cpus_parse_mask(const char *mask)
{
    g_autoptr(GArray) cpus = new_set();
    int bit = 0;

    for (size_t i = strlen(mask); i-- > 0;) {
        const int digit = mask[i] == ',' ? 0 : g_ascii_xdigit_value(mask[i]);

        if (digit < 0 || (digit && bit >= MAX_CPUS))
            return NULL;
        for (int place = 0; place < 4; place++)
            if (digit >> place & 1)
                g_array_append_vals(cpus, &(int){bit + place}, 1);
        /* A comma ends a word of 32 bits, however few digits it had. */
        bit = mask[i] == ',' ? (bit + 31) / 32 * 32 : bit + 4;
    }
    return g_steal_pointer(&cpus);
}

char *cpus_to_mask(const GArray *cpus)
{
    uint32_t words[MAX_CPUS / 32] = {0};
    int highest = 0;
    GString *mask = g_string_new(NULL);

    for (guint i = 0; i < cpus->len; i++) {
        const int cpu = g_array_index(cpus, int, i);

        highest = cpu / 32;
        words[highest] |= UINT32_C(1) << cpu % 32;
    }
    for (int word = highest; word >= 0; word--)
        g_string_append_printf(mask, word == highest ? "%x" : ",%08x", words[word]);
    return g_string_free(mask, false);
}

static int compare_cpus(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

bool cpus_contain(const GArray *cpus, int cpu)
{
    return g_array_binary_search((GArray *)cpus, &cpu, compare_cpus, NULL);
}

static GArray *read_set(const char *file)
{
    g_autofree char *list = file_read(AT_FDCWD, file);
    GArray *cpus = list ? cpus_parse(g_strchomp(list)) : NULL;

    return cpus ? cpus : new_set();
}

GArray *cpus_online(void)
{
    return read_set(CPU_DIRECTORY "online");
}

GArray *cpus_present(void)
{
    return read_set(CPU_DIRECTORY "present");
}

GArray *cpus_isolated(void)
{
    GArray *cpus = read_set(CPU_DIRECTORY "isolated");
    g_autoptr(GArray) tickless = read_set(CPU_DIRECTORY "nohz_full");

    g_array_append_vals(cpus, tickless->data, tickless->len);
    g_array_sort(cpus, compare_cpus);
    return cpus;
}

GArray *cpus_with_buffers(int directory)
{
    g_autoptr(GPtrArray) names = directory_list(directory, "per_cpu");
    GArray *cpus = new_set();

    for (guint i = 0; i < names->len; i++) {
        char *name = names->pdata[i];
        guint64 cpu;

        if (g_str_has_prefix(name, "cpu") && parse_cpu(name + strlen("cpu"), &cpu))
            g_array_append_vals(cpus, &(int){(int)cpu}, 1);
    }
    return cpus;
}

#include "sys_stats/samplers.h"

#include "lib/text_file.h"
#include "trace_fields.h"

#include <sys/sysmacros.h>
#include <unistd.h>

static void put_count(struct probesd_writer *writer, uint32_t field, uint64_t key, uint64_t value)
{
    uint8_t *count = probesd_begin_nested(writer, field);

    probesd_put_uint(writer, SYS_STATS_COUNT_KEY, key);
    probesd_put_uint(writer, SYS_STATS_COUNT_VALUE, value);
    probesd_end_nested(writer, count);
}

static void sample_keyed(struct sampling *sampling, const char *file, GHashTable *keys,
                         uint32_t field)
{
    text_read(sampling->text, sampling->proc, "%s", file);
    for (char *rest = sampling->text->str, *line; (line = next_line(&rest));) {
        const guint key = GPOINTER_TO_UINT(g_hash_table_lookup(keys, strsep(&line, ": ")));
        uint64_t value;

        if (key && next_number(&(const char *){line}, &value))
            put_count(sampling->writer, field, key, value);
    }
}

void sample_meminfo(struct sampling *sampling)
{
    sample_keyed(sampling, "meminfo", sampling->meminfo_keys, SYS_STATS_MEMINFO);
}

void sample_vmstat(struct sampling *sampling)
{
    sample_keyed(sampling, "vmstat", sampling->vmstat_keys, SYS_STATS_VMSTAT);
}

static void put_cpu_times(struct probesd_writer *writer, const char *after_cpu)
{
    const uint64_t tick_ns = 1000000000 / (uint64_t)sysconf(_SC_CLK_TCK);
    uint64_t number;

    if (!g_ascii_isdigit(*after_cpu) || !next_number(&after_cpu, &number))
        return;
    uint8_t *times = probesd_begin_nested(writer, SYS_STATS_CPU_TIMES);
    probesd_put_uint(writer, SYS_STATS_CPU_TIMES_CPU, number);
    for (uint32_t field = SYS_STATS_CPU_TIMES_USER_NS;
         field <= SYS_STATS_CPU_TIMES_STEAL_NS && next_number(&after_cpu, &number); field++)
        probesd_put_uint(writer, field, number * tick_ns);
    probesd_end_nested(writer, times);
}

static void put_interrupts(struct probesd_writer *writer, const char *counts, uint32_t total_field,
                           uint32_t field)
{
    uint64_t count;

    if (next_number(&counts, &count))
        probesd_put_uint(writer, total_field, count);
    for (uint64_t irq = 0; next_number(&counts, &count); irq++)
        if (count)
            put_count(writer, field, irq, count);
}

static const char *wanted_line(const struct sampling *sampling, enum stat_counter counter,
                               const char *line, const char *prefix)
{
    return sampling->stat_counters & 1U << counter && g_str_has_prefix(line, prefix)
               ? line + strlen(prefix)
               : NULL;
}

void sample_stat(struct sampling *sampling)
{
    text_read(sampling->text, sampling->proc, "stat");
    for (char *rest = sampling->text->str, *line; (line = next_line(&rest));) {
        const char *cpu = wanted_line(sampling, STAT_CPU_TIMES, line, "cpu");
        const char *forks = wanted_line(sampling, STAT_FORK_COUNT, line, "processes ");
        uint64_t count;

        if (cpu)
            put_cpu_times(sampling->writer, cpu);
        if (next_number(&forks, &count))
            probesd_put_uint(sampling->writer, SYS_STATS_FORKS, count);
        put_interrupts(sampling->writer, wanted_line(sampling, STAT_IRQ_COUNTS, line, "intr "),
                       SYS_STATS_IRQ_TOTAL, SYS_STATS_IRQS);
        put_interrupts(sampling->writer,
                       wanted_line(sampling, STAT_SOFTIRQ_COUNTS, line, "softirq "),
                       SYS_STATS_SOFTIRQ_TOTAL, SYS_STATS_SOFTIRQS);
    }
}

void sample_pressure(struct sampling *sampling)
{
    static const char *const files[] = {"cpu", "io", "memory"};
    static const char *const lines[] = {"some ", "full "};

    for (size_t file = 0; file < G_N_ELEMENTS(files); file++) {
        text_read(sampling->text, sampling->proc, "pressure/%s", files[file]);
        for (size_t kind = 0; kind < G_N_ELEMENTS(lines); kind++) {
            const char *line = find_line(sampling->text->str, lines[kind]);
            const char *total =
                line ? g_strstr_len(line, strchr(line, '\n') - line, "total=") : NULL;
            uint64_t microseconds;

            if (total && next_number(&(const char *){total + strlen("total=")}, &microseconds))
                put_count(sampling->writer, SYS_STATS_PRESSURE_NS, 1 + 2 * file + kind,
                          microseconds * 1000);
        }
    }
}

void sample_disks(struct sampling *sampling)
{
    /* The field for each of the columns that follow the name, or 0. */
    static const uint32_t fields[] = {
        [2] = SYS_STATS_DISK_READ_SECTORS,     [3] = SYS_STATS_DISK_READ_TIME_MS,
        [6] = SYS_STATS_DISK_WRITE_SECTORS,    [7] = SYS_STATS_DISK_WRITE_TIME_MS,
        [13] = SYS_STATS_DISK_DISCARD_SECTORS, [14] = SYS_STATS_DISK_DISCARD_TIME_MS,
        [15] = SYS_STATS_DISK_FLUSH_COUNT,     [16] = SYS_STATS_DISK_FLUSH_TIME_MS,
    };

    text_read(sampling->text, sampling->proc, "diskstats");
    for (char *rest = sampling->text->str, *line; (line = next_line(&rest));) {
        const char *at = line;
        uint64_t major;
        uint64_t number;

        if (!next_number(&at, &major) || !next_number(&at, &number) || *at++ != ' ')
            continue;
        uint8_t *disk = probesd_begin_nested(sampling->writer, SYS_STATS_DISKS);
        put_text(sampling->writer, SYS_STATS_DISK_NAME, at, strcspn(at, " "));
        probesd_put_uint(sampling->writer, SYS_STATS_DISK_DEVICE,
                         makedev((unsigned)major, (unsigned)number));
        at = strchr(at, ' ');
        for (size_t i = 0; i < G_N_ELEMENTS(fields) && next_number(&at, &number); i++)
            if (fields[i])
                probesd_put_uint(sampling->writer, fields[i], number);
        probesd_end_nested(sampling->writer, disk);
    }
}

static bool whole_number(const GString *text, uint64_t *number)
{
    const char *at = text->str;

    return next_number(&at, number) && *at == '\n';
}

static void note_highest(void *highest, int32_t number)
{
    *(int32_t *)highest = MAX(*(int32_t *)highest, number);
}

/* A CPU is known by its place in the list, so one that has no value gets 0. */
void sample_cpufreq(struct sampling *sampling)
{
    int32_t highest = -1;
    int32_t listed = 0;

    for_each_numbered(sampling->sys, "devices/system/cpu", "cpu", note_highest, &highest);
    for (int32_t cpu = 0; cpu <= highest; cpu++) {
        uint64_t kilohertz;

        text_read(sampling->text, sampling->sys,
                  "devices/system/cpu/cpu%d/cpufreq/scaling_cur_freq", cpu);
        if (!whole_number(sampling->text, &kilohertz))
            continue;
        for (; listed <= cpu; listed++)
            probesd_put_uint(sampling->writer, SYS_STATS_CPUFREQ_KHZ,
                             listed == cpu ? kilohertz : 0);
    }
}

static void put_thermal_zone(void *data, int32_t number)
{
    struct sampling *sampling = data;
    g_autofree char *name = g_strdup_printf("thermal_zone%d", number);
    uint64_t millidegrees;

    /* The format has no temperatures below zero. */
    text_read(sampling->text, sampling->sys, "class/thermal/%s/temp", name);
    if (!whole_number(sampling->text, &millidegrees) ||
        !text_read(sampling->text, sampling->sys, "class/thermal/%s/type", name))
        return;
    uint8_t *zone = probesd_begin_nested(sampling->writer, SYS_STATS_THERMAL_ZONES);
    probesd_put_string(sampling->writer, SYS_STATS_THERMAL_ZONE_NAME, name);
    probesd_put_uint(sampling->writer, SYS_STATS_THERMAL_ZONE_CELSIUS, millidegrees / 1000);
    put_text(sampling->writer, SYS_STATS_THERMAL_ZONE_TYPE, sampling->text->str,
             strcspn(sampling->text->str, "\n"));
    probesd_end_nested(sampling->writer, zone);
}

void sample_thermal(struct sampling *sampling)
{
    for_each_numbered(sampling->sys, "class/thermal", "thermal_zone", put_thermal_zone, sampling);
}

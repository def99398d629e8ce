/* linux.system_info: what each CPU is. */
#include "lib/payload_packet.h"
#include "lib/text_file.h"
#include "trace_fields.h"

#include <errno.h>
#include <fcntl.h>

enum {
    MAX_CPUS = 1024, /* Perfetto's limit */
};

/* By CPU number. Offline CPUs are missing from the file, and some architectures name none. */
static GPtrArray *read_models(GString *text, const char *proc)
{
    GPtrArray *models = g_ptr_array_new_with_free_func(g_free);
    uint64_t cpu = MAX_CPUS;

    text_read(text, AT_FDCWD, "%s/cpuinfo", proc);
    for (char *rest = text->str, *value; (value = next_line(&rest));) {
        const char *key = g_strstrip(strsep(&value, ":"));

        if (strcmp(key, "processor") == 0 && next_number(&(const char *){value}, &cpu) &&
            cpu < MAX_CPUS)
            g_ptr_array_set_size(models, (gint)MAX(models->len, cpu + 1));
        else if (value && cpu < models->len && !models->pdata[cpu] &&
                 (strcmp(key, "model name") == 0 || strcmp(key, "cpu") == 0 ||
                  strcmp(key, "uarch") == 0))
            models->pdata[cpu] = g_strdup(g_strstrip(value));
    }
    return models;
}

static void put_numbers(struct probesd_writer *writer, uint32_t field, GString *text,
                        const char *sys, guint cpu, const char *file)
{
    uint64_t number;

    text_read(text, AT_FDCWD, "%s/devices/system/cpu/cpu%u/%s", sys, cpu, file);
    for (const char *at = text->str; next_number(&at, &number) && *at;)
        probesd_put_uint(writer, field, number);
}

static int start(struct probesd_source *source, void *state G_GNUC_UNUSED)
{
    const char *proc = probesd_get_string(source->options, "proc_path");
    const char *sys = probesd_get_string(source->options, "sys_path");
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GPtrArray) models = read_models(text, proc);

    if (!models->len)
        return probesd_fail(source, -EIO, "%s/cpuinfo lists no processor", proc);
    uint8_t *payload = begin_payload(source->writer, PROBESD_MAX_PACKET_SIZE, probesd_now(source),
                                     PACKET_CPU_INFO);
    for (guint cpu = 0; cpu < models->len; cpu++) {
        uint8_t *entry = probesd_begin_nested(source->writer, CPU_INFO_CPUS);
        const char *model = models->pdata[cpu] ? models->pdata[cpu] : "unknown";

        put_text(source->writer, CPU_INFO_CPU_PROCESSOR, model, strlen(model));
        put_numbers(source->writer, CPU_INFO_CPU_FREQUENCIES, text, sys, cpu,
                    "cpufreq/scaling_available_frequencies");
        put_numbers(source->writer, CPU_INFO_CPU_CAPACITY, text, sys, cpu, "cpu_capacity");
        probesd_end_nested(source->writer, entry);
    }
    end_payload(source->writer, payload);
    return 0;
}

static void clear_state(struct probesd_source *source, void *state)
{
    start(source, state);
}

const struct probesd_plugin probesd_plugin_entry = {
    .size = sizeof(struct probesd_plugin),
    .abi_major = PROBESD_ABI_MAJOR,
    .name = "linux.system_info",
    .help = "The model, frequencies and capacity of each CPU",
    .options = PROBESD_OPTIONS(
        PROBESD_OPTION("proc_path", PROBESD_STRING, .flags = PROBESD_ROOT_ONLY,
                       .default_value = "/proc", .help = "Where procfs is"),
        PROBESD_OPTION("sys_path", PROBESD_STRING, .flags = PROBESD_ROOT_ONLY,
                       .default_value = "/sys", .help = "Where sysfs is"),
        PROBESD_OPTION("system_info_config", PROBESD_OBJECT,
                       .members = PROBESD_OPTIONS(PROBESD_OPTION(
                           "irq_names", PROBESD_BOOL, .flags = PROBESD_UNSUPPORTED,
                           .help = "irq/irq_handler_entry has each interrupt's name")))),
    .min_host_size = sizeof(struct probesd_host),
    .start = start,
    .clear_state = clear_state,
};

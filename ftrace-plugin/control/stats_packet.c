#include "control/stats_packet.h"

#include "lib/put_packet.h"
#include "tracefs/cpu_stats.h"

void write_ftrace_stats(struct probesd_writer *writer, const struct shared_instance *shared,
                        enum stats_phase phase, bool keeps_history)
{
    g_autoptr(GPtrArray) cpus = g_ptr_array_new_with_free_func(g_free);
    struct cpu_stats kernel;

    for (guint i = 0; i < shared->readers->len; i++) {
        const int cpu = cpu_reader_cpu(shared->readers->pdata[i]);

        if (!cpu_stats_read(shared->instance->directory, cpu, &kernel))
            continue;
        const Pftrace__FtraceStats__Cpu entry = {
            MESSAGE_OF(pftrace__ftrace_stats__cpu),
            PRESENT(cpu, (uint64_t)cpu),
            PRESENT(entries, kernel.entries),
            PRESENT(overrun, kernel.overrun),
            PRESENT(commit_overrun, kernel.commit_overrun),
            PRESENT(bytes_read, kernel.bytes),
            PRESENT(oldest_event_ts, kernel.oldest_seconds),
            PRESENT(now_ts, kernel.now_seconds),
            PRESENT(dropped_events, kernel.dropped),
            PRESENT(read_events, kernel.read),
        };
        g_ptr_array_add(cpus, g_memdup2(&entry, sizeof entry));
    }
    Pftrace__FtraceStats stats = {MESSAGE_OF(pftrace__ftrace_stats), PRESENT(phase, phase),
                                  PRESENT(preserve_ftrace_buffer, keeps_history),
                                  .n_cpu_stats = cpus->len,
                                  .cpu_stats = (Pftrace__FtraceStats__Cpu **)cpus->pdata};
    put_packet(writer, &(Pftrace__Packet){MESSAGE_OF(pftrace__packet), .ftrace_stats = &stats});
}

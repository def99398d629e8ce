#include "host/service_packets.h"

#include "lib/clock.h"
#include "lib/put_packet.h"

#include <sys/utsname.h>
#include <unistd.h>

/* An outer service writes its own. */
static void put_service_packet(const struct session *session, struct probesd_writer *writer,
                               const Pftrace__Packet *packet)
{
    if (!has_outer_service(session))
        put_packet(writer, packet);
}

static bool may_write(const struct session *session, const char *disabling_option)
{
    return !session->is_replay &&
           !probesd_get_bool(probesd_get(session->config->options, "builtin_data_sources"),
                             disabling_option);
}

static void put_clocks(const struct session *session)
{
    static const struct {
        clockid_t kernel;
        uint32_t perfetto;
    } known[] = {
        {CLOCK_BOOTTIME, 6}, {CLOCK_REALTIME, 1}, {CLOCK_MONOTONIC, 3}, {CLOCK_MONOTONIC_RAW, 5}};
    Pftrace__ClockSnapshot__Clock clocks[G_N_ELEMENTS(known)];
    Pftrace__ClockSnapshot__Clock *list[G_N_ELEMENTS(known)];

    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        clocks[i] = (Pftrace__ClockSnapshot__Clock){
            MESSAGE_OF(pftrace__clock_snapshot__clock), PRESENT(clock_id, known[i].perfetto),
            PRESENT(timestamp, kernel_clock_ns(known[i].kernel))};
        list[i] = &clocks[i];
    }
    Pftrace__ClockSnapshot snapshot = {MESSAGE_OF(pftrace__clock_snapshot),
                                       .n_clocks = G_N_ELEMENTS(list), .clocks = list};
    put_service_packet(
        session, &session->writer->public,
        &(Pftrace__Packet){MESSAGE_OF(pftrace__packet), .clock_snapshot = &snapshot});
}

static void put_system_info(const struct session *session)
{
    static char version[] = PACKAGE_STRING;
    struct utsname kernel;
    struct tm local;
    char *const given_name = getenv("PERFETTO_MACHINE_NAME");
    const long page_size = sysconf(_SC_PAGESIZE);

    uname(&kernel);
    localtime_r(&(time_t){time(NULL)}, &local);
    Pftrace__SystemInfo__Utsname names = {MESSAGE_OF(pftrace__system_info__utsname),
                                          .sysname = kernel.sysname, .version = kernel.version,
                                          .release = kernel.release, .machine = kernel.machine};
    Pftrace__SystemInfo info = {
        MESSAGE_OF(pftrace__system_info),
        .utsname = &names,
        .tracing_service_version = has_outer_service(session) ? NULL : version,
        .machine_name = given_name ? given_name : kernel.nodename,
        PRESENT(hz, sysconf(_SC_CLK_TCK)),
        PRESENT(page_size, (uint32_t)page_size),
        PRESENT(timezone_off_mins, (int32_t)(local.tm_gmtoff / 60)),
        PRESENT(num_cpus, (uint32_t)sysconf(_SC_NPROCESSORS_CONF)),
        PRESENT(system_ram_bytes, (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)page_size),
    };
    /* A service describes its machines too, but does not name them. */
    put_packet(&session->writer->public,
               &(Pftrace__Packet){MESSAGE_OF(pftrace__packet), .system_info = &info});
}

static int64_t random_half(void)
{
    return (int64_t)((uint64_t)g_random_int() << 32 | g_random_int());
}

void write_machine(struct session *session)
{
    if (!session->is_replay)
        put_clocks(session);
    if (may_write(session, "disable_system_info"))
        put_system_info(session);
}

void write_preamble(struct session *session)
{
    Pftrace__TraceUuid uuid = {MESSAGE_OF(pftrace__trace_uuid), PRESENT(msb, random_half()),
                               PRESENT(lsb, random_half())};

    write_machine(session);
    put_service_packet(session, &session->writer->public,
                       &(Pftrace__Packet){MESSAGE_OF(pftrace__packet), .trace_uuid = &uuid});
}

void write_clock_snapshot(struct session *session)
{
    if (may_write(session, "disable_clock_snapshotting"))
        put_clocks(session);
}

void write_service_event(struct session *session, enum service_event event)
{
    Pftrace__ServiceEvent happened = {
        MESSAGE_OF(pftrace__service_event),
        .has_tracing_started = event == SERVICE_TRACING_STARTED,
        .tracing_started = true,
        .has_all_data_sources_started = event == SERVICE_SOURCES_STARTED,
        .all_data_sources_started = true,
        .has_tracing_disabled = event == SERVICE_TRACING_STOPPED,
        .tracing_disabled = true,
    };

    /* In a ring they would outlast the events, and stretch the timeline back to the start. */
    if (may_write(session, "disable_service_events") && !config_has_buffers(session->config))
        put_service_packet(session, &session->writer->public,
                           &(Pftrace__Packet){MESSAGE_OF(pftrace__packet),
                                              PRESENT(timestamp, trace_time()),
                                              .service_event = &happened});
}

void write_trigger(struct session *session, const char *name)
{
    Pftrace__Trigger trigger = {MESSAGE_OF(pftrace__trigger), .name = (char *)name};

    put_service_packet(session, &session->writer->public,
                       &(Pftrace__Packet){MESSAGE_OF(pftrace__packet),
                                          PRESENT(timestamp, trace_time()), .trigger = &trigger});
}

void write_trace_stats(const struct session *session, struct probesd_writer *writer, uint64_t lost)
{
    Pftrace__TraceStats__Buffer buffer = {
        MESSAGE_OF(pftrace__trace_stats__buffer),
        PRESENT(chunks_written, chunk_pool_status(session->pool).submitted),
        /* The one figure that makes Perfetto warn of a loss at any stage. */
        PRESENT(trace_writer_packet_loss, lost),
    };
    Pftrace__TraceStats stats = {
        MESSAGE_OF(pftrace__trace_stats),
        .n_buffer_stats = 1,
        .buffer_stats = (Pftrace__TraceStats__Buffer *[]){&buffer},
        PRESENT(flushes_requested, session->completed_flushes + session->missed_flushes),
        PRESENT(flushes_succeeded, session->completed_flushes),
        PRESENT(flushes_failed, session->missed_flushes),
    };

    put_service_packet(session, writer,
                       &(Pftrace__Packet){MESSAGE_OF(pftrace__packet), .trace_stats = &stats});
}

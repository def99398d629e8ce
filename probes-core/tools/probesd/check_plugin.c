#include "tools/probesd/check_plugin.h"

#include "host/session.h"
#include "lib/log.h"
#include "reader/reader.h"
#include "trace.pb-c.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    ROUNDS = 2,
    SESSIONS = 2,
    STEP_MS = 150,
    HOST_SEQUENCE = 1,
};

struct findings {
    const char *plugin_name;
    GHashTable *faults;
    uint64_t packets;
};

struct trial {
    struct findings *findings;
    struct session *session;
    int fd;
    bool is_busy;
};

G_GNUC_PRINTF(2, 3)
static void find_fault(struct findings *findings, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *fault = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (g_hash_table_add(findings->faults, fault))
        log_result("%s", fault);
}

static void on_message(void *trial, enum probesd_log_level level, const char *text)
{
    struct findings *findings = ((struct trial *)trial)->findings;

    /* The host's complaints are faults; a plugin's own warnings are not. */
    if (level == SESSION_LOG_FAULT)
        find_fault(findings, "%s", text);
    else if (level == PROBESD_LOG_WARNING)
        log_message("%s", text);
}

static void on_flushed(void *trial, bool is_complete G_GNUC_UNUSED)
{
    ((struct trial *)trial)->is_busy = false;
}

static void on_ended(void *trial, enum status status G_GNUC_UNUSED)
{
    ((struct trial *)trial)->is_busy = false;
}

static bool belongs_to_host(const Pftrace__Packet *packet)
{
    static const uint32_t reserved[] = {3, 33, 36, 79, 98};

    for (unsigned i = 0; i < packet->base.n_unknown_fields; i++)
        for (size_t j = 0; j < G_N_ELEMENTS(reserved); j++)
            if (packet->base.unknown_fields[i].tag == reserved[j])
                return true;
    return packet->trace_stats || packet->service_event;
}

static void inspect_packet(const Pftrace__Packet *packet, struct findings *findings)
{
    if (packet->sequence_id == HOST_SEQUENCE)
        return;
    findings->packets++;
    if (belongs_to_host(packet))
        find_fault(findings, "%s: wrote a field that only the host may write",
                   findings->plugin_name);
    if (packet->track_event && !packet->timestamp)
        find_fault(findings, "%s: wrote a track event without a timestamp", findings->plugin_name);
}

static bool unpack_and_inspect(void *findings, struct wire bytes)
{
    Pftrace__Packet *packet = pftrace__packet__unpack(NULL, wire_size(bytes), bytes.at);

    if (!packet)
        return false;
    inspect_packet(packet, findings);
    pftrace__packet__free_unpacked(packet, NULL);
    return true;
}

static void inspect_trace(const struct trial *trial)
{
    struct findings *findings = trial->findings;
    const struct reader_input input = {
        .name = "the trace", .fd = trial->fd, .on_packet = unpack_and_inspect, .data = findings};

    lseek(trial->fd, 0, SEEK_SET);
    g_autoptr(Reader) reader = reader_open_input(&input, NULL);
    const struct reading_status *status = reader ? reader_status(reader) : NULL;
    if (!status || status->is_damaged || status->unreadable_packets || status->is_cut)
        find_fault(findings, "%s: wrote malformed packets, which make a whole trace unreadable",
                   findings->plugin_name);
}

static void begin_trial(struct trial *trial, const struct session_config *config)
{
    const struct session_owner owner = {.message = on_message,
                                        .ended = on_ended,
                                        .data = trial,
                                        .uid = geteuid(),
                                        .linger_ms = STEP_MS};
    g_autoptr(GError) error = NULL;

    trial->fd = memfd_create("trace", MFD_CLOEXEC);
    if (trial->fd < 0)
        fail(&error, EIO, "cannot make a scratch file: %s", g_strerror(errno));
    else if ((trial->session = session_new(config, &owner, &error)) &&
             session_setup(trial->session, &error))
        session_start(trial->session, trial->fd, &error);
    if (error) {
        find_fault(trial->findings, "%s", error->message);
        g_clear_pointer(&trial->session, session_free);
    }
}

static gboolean clear_flag(void *flag)
{
    *(bool *)flag = false;
    return G_SOURCE_REMOVE;
}

static void let_time_pass(void)
{
    bool is_waiting = true;

    g_timeout_add(STEP_MS, clear_flag, &is_waiting);
    while (is_waiting)
        g_main_context_iteration(NULL, true);
}

static void flush_then_wait(struct trial *trial, bool stops)
{
    if (!trial->session)
        return;
    /* A flush is answered in any state, so this also covers a source that ended its session itself.
     */
    if (stops)
        session_stop(trial->session);
    trial->is_busy = true;
    session_flush(trial->session, on_flushed, trial);
    while (trial->is_busy)
        g_main_context_iteration(NULL, true);
}

static void run_round(struct findings *findings, const struct session_config *config)
{
    struct trial trials[SESSIONS];

    for (size_t i = 0; i < SESSIONS; i++) {
        trials[i] = (struct trial){.findings = findings};
        begin_trial(&trials[i], config);
    }
    for (size_t i = 0; i < SESSIONS; i++) {
        let_time_pass();
        flush_then_wait(&trials[i], false);
    }
    /* The second goes on after the first has gone. */
    for (size_t i = 0; i < SESSIONS; i++) {
        let_time_pass();
        flush_then_wait(&trials[i], true);
        if (trials[i].session) {
            session_free(trials[i].session);
            inspect_trace(&trials[i]);
        }
        if (trials[i].fd >= 0)
            close(trials[i].fd);
    }
}

bool check_plugin(const struct plugin *plugin, const struct session_config *config)
{
    g_autoptr(GHashTable) faults = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct findings findings = {.plugin_name = plugin->entry.name, .faults = faults};

    for (int round = 0; round < ROUNDS; round++)
        run_round(&findings, config);
    const guint count = g_hash_table_size(faults);
    log_result("%s: %u %s in %d sessions, which wrote %" PRIu64 " packets", plugin->entry.name,
               count, count == 1 ? "fault" : "faults", ROUNDS * SESSIONS, findings.packets);
    return count == 0;
}

#include "process_stats/exits.h"

#include "lib/clock.h"
#include "lib/files.h"
#include "lib/payload_packet.h"
#include "trace_fields.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/genetlink.h>
#include <linux/taskstats.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    MESSAGE_ROOM = 4096,
    MESSAGES_PER_CALL = 32,
    MAX_CALLS = 4096,
    QUEUE_SIZE = 32 << 20, /* only a limit */
    PACKET_ROOM = 160,
    HEADERS_SIZE = sizeof(struct nlmsghdr) + sizeof(struct genlmsghdr),
};

/* Older kernels send the account, then free the process's memory, and only then have the event. */
#define MAX_LEAD_NS (2 * NS_PER_SECOND)

struct account {
    int32_t tid;
    uint32_t status;
    uint64_t peak_rss;
    uint64_t minor_faults;
    uint64_t major_faults;
};

/* Accounts have no time. Ids are reused, so they are kept apart by when they arrived. */
struct batch {
    uint64_t since;
    uint64_t until;
    GHashTable *accounts; /* by tid */
};

struct exits {
    struct probesd_source *source;
    int socket;
    uint16_t family;
    char *cpus; /* NULL unless it is registered */
    uint64_t received_at;
    GQueue batches; /* the latest first */
    uint8_t messages[MESSAGES_PER_CALL][MESSAGE_ROOM];
};

struct bytes {
    const uint8_t *at;
    size_t size;
};

/* Empty if there is none of that type. */
static struct bytes find_attribute(struct bytes within, uint16_t type)
{
    struct nlattr header;

    for (size_t at = 0; at + sizeof header <= within.size; at += NLMSG_ALIGN(header.nla_len)) {
        memcpy(&header, within.at + at, sizeof header);
        if (header.nla_len < sizeof header || header.nla_len > within.size - at)
            break;
        if ((header.nla_type & NLA_TYPE_MASK) == type)
            return (struct bytes){within.at + at + sizeof header, header.nla_len - sizeof header};
    }
    return (struct bytes){0};
}

static struct bytes attributes_of(const uint8_t *message, size_t size)
{
    return (struct bytes){message + HEADERS_SIZE, size > HEADERS_SIZE ? size - HEADERS_SIZE : 0};
}

/* The kernel has dealt with it by the time this returns, and answers only with data or an error. */
static bool send_request(const struct exits *exits, uint16_t family, uint8_t command, uint16_t type,
                         const char *text)
{
    struct {
        struct nlmsghdr message;
        struct genlmsghdr generic;
        struct nlattr attribute;
        char text[256];
    } request = {
        .message = {.nlmsg_type = family, .nlmsg_flags = NLM_F_REQUEST},
        .generic = {.cmd = command, .version = 1},
        .attribute.nla_type = type,
    };

    g_strlcpy(request.text, text, sizeof request.text);
    request.attribute.nla_len = (uint16_t)(sizeof request.attribute + strlen(request.text) + 1);
    request.message.nlmsg_len = HEADERS_SIZE + NLMSG_ALIGN(request.attribute.nla_len);
    return send(exits->socket, &request, request.message.nlmsg_len, 0) >= 0;
}

static bool has_error_reply(const struct exits *exits)
{
    struct {
        struct nlmsghdr message;
        int32_t error;
    } reply;

    if (recv(exits->socket, &reply, sizeof reply, MSG_PEEK) != sizeof reply ||
        reply.message.nlmsg_type != NLMSG_ERROR)
        return false;
    errno = -reply.error;
    return true;
}

static bool find_family(struct exits *exits)
{
    if (!send_request(exits, GENL_ID_CTRL, CTRL_CMD_GETFAMILY, CTRL_ATTR_FAMILY_NAME,
                      TASKSTATS_GENL_NAME) ||
        has_error_reply(exits))
        return false;
    const ssize_t size = recv(exits->socket, exits->messages[0], MESSAGE_ROOM, 0);
    const struct bytes id = find_attribute(attributes_of(exits->messages[0], (size_t)MAX(size, 0)),
                                           CTRL_ATTR_FAMILY_ID);

    if (id.size != sizeof exits->family)
        return false;
    memcpy(&exits->family, id.at, id.size);
    return true;
}

struct exits *exits_open(struct probesd_source *source)
{
    struct exits *exits = g_new0(struct exits, 1);
    g_autofree char *cpus = file_read(AT_FDCWD, "/sys/devices/system/cpu/possible");

    exits->source = source;
    exits->socket = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_GENERIC);
    if (!cpus || exits->socket < 0 || !find_family(exits) ||
        setsockopt(exits->socket, SOL_SOCKET, SO_RCVBUFFORCE, &(int){QUEUE_SIZE}, sizeof(int)) ||
        !send_request(exits, exits->family, TASKSTATS_CMD_GET, TASKSTATS_CMD_ATTR_REGISTER_CPUMASK,
                      g_strstrip(cpus)) ||
        has_error_reply(exits)) {
        probesd_log(source, PROBESD_LOG_INFO, "no exit statuses, because taskstats fails: %s",
                    g_strerror(errno));
        exits_close(exits);
        return NULL;
    }
    exits->cpus = g_steal_pointer(&cpus);
    return exits;
}

static void free_batch(void *batch)
{
    g_hash_table_unref(((struct batch *)batch)->accounts);
    g_free(batch);
}

void exits_close(struct exits *exits)
{
    if (exits->cpus)
        send_request(exits, exits->family, TASKSTATS_CMD_GET, TASKSTATS_CMD_ATTR_DEREGISTER_CPUMASK,
                     exits->cpus);
    if (exits->socket >= 0)
        close(exits->socket);
    g_queue_clear_full(&exits->batches, free_batch);
    g_free(exits->cpus);
    g_free(exits);
}

static void add_account(struct batch *batch, struct bytes attributes)
{
    const struct bytes found =
        find_attribute(find_attribute(attributes, TASKSTATS_TYPE_AGGR_PID), TASKSTATS_TYPE_STATS);
    struct taskstats stats = {0};

    if (found.size)
        memcpy(&stats, found.at, MIN(found.size, sizeof stats));
    /* Version 15 put new members in the middle, and the next took that back. */
    if (!found.size || stats.version == 15)
        return;
    struct account *account = g_new(struct account, 1);
    *account = (struct account){(int32_t)stats.ac_pid, stats.ac_exitcode, stats.hiwater_rss,
                                stats.ac_minflt, stats.ac_majflt};
    g_hash_table_replace(batch->accounts, &account->tid, account);
}

void exits_receive(struct exits *exits)
{
    struct probesd_source *source = exits->source;
    struct batch *batch = g_new(struct batch, 1);
    struct iovec rooms[MESSAGES_PER_CALL];
    struct mmsghdr headers[MESSAGES_PER_CALL];
    int count = MESSAGES_PER_CALL;

    *batch =
        (struct batch){.since = exits->received_at,
                       .until = probesd_now(source),
                       .accounts = g_hash_table_new_full(g_int_hash, g_int_equal, NULL, g_free)};
    exits->received_at = batch->until;
    for (size_t i = 0; i < MESSAGES_PER_CALL; i++) {
        rooms[i] = (struct iovec){exits->messages[i], MESSAGE_ROOM};
        headers[i] = (struct mmsghdr){.msg_hdr = {.msg_iov = &rooms[i], .msg_iovlen = 1}};
    }
    for (int call = 0; call < MAX_CALLS && count > 0; call++) {
        count = recvmmsg(exits->socket, headers, MESSAGES_PER_CALL, 0, NULL);
        for (int i = 0; i < count; i++)
            add_account(batch, attributes_of(exits->messages[i], headers[i].msg_len));
        if (count < 0 && errno == ENOBUFS) {
            source->host->report_loss(source, batch->until, PROBESD_NO_CPU, "exit statuses", 0);
            count = 1;
        }
    }
    if (g_hash_table_size(batch->accounts))
        g_queue_push_head(&exits->batches, batch);
    else
        free_batch(batch);
}

static const struct account *find_account(const struct exits *exits, int32_t tid, uint64_t time)
{
    for (const GList *link = exits->batches.head; link; link = link->next) {
        const struct batch *batch = link->data;
        const struct account *account =
            batch->since <= time ? g_hash_table_lookup(batch->accounts, &tid) : NULL;

        if (account)
            return account;
    }
    return NULL;
}

void exits_write(const struct exits *exits, int32_t tid, uint64_t time)
{
    struct probesd_writer *writer = exits->source->writer;
    const struct account *account = find_account(exits, tid, time);

    if (!account)
        return;
    uint8_t *payload =
        begin_payload(writer, PACKET_ROOM, probesd_now(exits->source), PACKET_PROCESS_STATS);
    uint8_t *message = probesd_begin_nested(writer, PROCESS_STATS_EXITS);
    probesd_put_int(writer, PROCESS_STATS_EXIT_TID, tid);
    probesd_put_uint(writer, PROCESS_STATS_EXIT_TIME, time);
    probesd_put_uint(writer, PROCESS_STATS_EXIT_STATUS, account->status);
    probesd_put_uint(writer, PROCESS_STATS_EXIT_PEAK_RSS, account->peak_rss);
    probesd_put_uint(writer, PROCESS_STATS_EXIT_MINOR_FAULTS, account->minor_faults);
    probesd_put_uint(writer, PROCESS_STATS_EXIT_MAJOR_FAULTS, account->major_faults);
    probesd_end_nested(writer, message);
    end_payload(writer, payload);
}

void exits_forget_before(struct exits *exits, uint64_t time)
{
    while (exits->batches.tail &&
           ((const struct batch *)exits->batches.tail->data)->until + MAX_LEAD_NS < time)
        free_batch(g_queue_pop_tail(&exits->batches));
}

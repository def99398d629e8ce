/* TCP's connections, their lifetimes and retransmits; traffic; and drops by reason. */
#include "reports/kinds/kinds.h"
#include "reports/kinds/pairing.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

enum {
    ENDPOINT_ROOM = 64,
    PORT_COUNT = 65536,
};

enum field {
    SOCKET,
    FAMILY,
    PROTOCOL,
    STATE_OR_SIZE,
    FLAGS,
    /* Each endpoint has a port and two addresses. */
    LOCAL,
    REMOTE = LOCAL + 3,
};

#define FIELDS \
    "skaddr|sk family protocol newstate|ret flags sport saddr saddr_v6 dport daddr daddr_v6"

enum sum {
    SENT,
    RECEIVED,
    RETRANSMITS,
};

struct connection {
    /* Its state often changes in an interrupt, where the current thread is a bystander. */
    struct thread *owner;
    uint64_t since;
    int first_state; /* TCP_SYN_SENT or TCP_SYN_RECV if the trace has its beginning */
    bool is_established;
    int64_t sums[MAX_TABLE_SUMS];
    char local[ENDPOINT_ROOM];
    char remote[ENDPOINT_ROOM];
};

struct net {
    Analysis *analysis;
    struct pairs *connections; /* by the socket's address */
    struct thread *listeners[PORT_COUNT];
    struct table *whole;
    struct table *partial;
    struct table *connects;
    struct table *traffic;
    struct table *retransmits;
    struct table *resets;
    struct table *drops;
};

#define CONNECTIONS                                                                          \
    .unit = UNIT_DURATION, .grouping = GROUP_BY_PROCESS, .count_heading = "Connections",     \
    .subject = {.key = "server", .heading = "Server"}, .detail_heading = "Local and remote", \
    .sums = {{"sent_bytes", "Sent", UNIT_BYTES},                                             \
             {"received_bytes", "Received", UNIT_BYTES},                                     \
             {"retransmits", "Retransmits", UNIT_COUNT}}

static const struct table_spec whole_spec = {
    .id = "connections",
    .title = "Lifetimes of TCP connections",
    .parts = TABLE_LATENCIES,
    CONNECTIONS,
};

static const struct table_spec partial_spec = {
    .id = "partial_connections",
    .title = "Connections that began before the trace or outlast it",
    .total_heading = "Seen for",
    CONNECTIONS,
};

static const struct table_spec connects_spec = {
    .id = "connects",
    .title = "Time to connect",
    .unit = UNIT_DURATION,
    .parts = TABLE_PERCENTILES,
    .grouping = GROUP_BY_PROCESS,
    .count_heading = "Attempts",
    .subject = {.key = "server", .heading = "Server"},
    .sums = {{"failures", "Failed", UNIT_COUNT}},
};

static const struct table_spec traffic_spec = {
    .id = "traffic",
    .title = "Traffic",
    .unit = UNIT_BYTES,
    .grouping = GROUP_BY_PROCESS,
    .count_heading = "Calls",
    .subject = {.key = "protocol", .heading = "Protocol"},
    .sums = {{"sent_bytes", "Sent", UNIT_BYTES}, {"received_bytes", "Received", UNIT_BYTES}},
};

static const struct table_spec retransmits_spec = {
    .id = "retransmits",
    .title = "Retransmits",
    .parts = TABLE_COUNTS_ONLY,
    .grouping = GROUP_BY_PROCESS,
    .subject = {.key = "flow", .heading = "From and to"},
};

static const struct table_spec resets_spec = {
    .id = "resets",
    .title = "Resets of connections",
    .parts = TABLE_COUNTS_ONLY,
    .grouping = GROUP_BY_PROCESS,
    .subject = {.key = "direction", .heading = "Reset"},
};

static const struct table_spec drops_spec = {
    .id = "drops",
    .title = "Dropped packets",
    .parts = TABLE_COUNTS_ONLY | TABLE_NO_THREADS,
    .subject = {.key = "reason", .heading = "Reason"},
};

static struct pair_key key_of(const struct event_match *match)
{
    return (struct pair_key){.second = match_number(match, SOCKET)};
}

static void read_endpoint(const struct net *net, const struct event_match *match, size_t first,
                          char *endpoint)
{
    const bool is_v6 = match_number(match, FAMILY) == AF_INET6;

    g_snprintf(endpoint, ENDPOINT_ROOM, is_v6 ? "[%s]:%u" : "%s:%u",
               match_text(net->analysis, match, first + 1 + is_v6).text,
               (unsigned)match_number(match, first));
}

static void add_connection(struct net *net, struct table *table,
                           const struct connection *connection, uint64_t until)
{
    struct table_case seen = {.thread = connection->owner,
                              .time = connection->since,
                              .value = until - MIN(connection->since, until)};

    /* The client's port is another each time. */
    if (connection->first_state == TCP_SYN_SENT)
        seen.subject = analysis_format(net->analysis, "to %s", connection->remote);
    else if (connection->first_state == TCP_SYN_RECV)
        seen.subject = analysis_format(net->analysis, "on %s", connection->local);
    else
        seen.subject =
            analysis_format(net->analysis, "%s or %s", connection->local, connection->remote);
    memcpy(seen.sums, connection->sums, sizeof seen.sums);
    if (table_add(table, &seen))
        table_describe(table, "%s %s", connection->local, connection->remote);
}

static void note_established(struct net *net, const struct event_match *match,
                             struct connection *connection, bool has_failed)
{
    struct table_case attempt = case_until(match, connection->since);

    connection->is_established = true;
    read_endpoint(net, match, LOCAL, connection->local);
    read_endpoint(net, match, REMOTE, connection->remote);
    if (connection->first_state == TCP_SYN_RECV)
        connection->owner = net->listeners[match_number(match, LOCAL) % PORT_COUNT];
    if (connection->first_state != TCP_SYN_SENT)
        return;
    attempt.thread = connection->owner;
    attempt.subject = analysis_intern(net->analysis, connection->remote);
    attempt.sums[0] = has_failed;
    table_add(net->connects, &attempt);
}

static void note_state(void *data, const struct event_match *match)
{
    struct net *net = data;
    const int state = (int)match_number(match, STATE_OR_SIZE);
    const bool is_opening = state == TCP_SYN_SENT || state == TCP_SYN_RECV;
    struct connection *connection = pairs_find(net->connections, key_of(match));

    if (match->fields[PROTOCOL] && match_number(match, PROTOCOL) != IPPROTO_TCP)
        return;
    if (state == TCP_LISTEN)
        net->listeners[match_number(match, LOCAL) % PORT_COUNT] = match->thread;
    if (state == TCP_LISTEN || (state == TCP_CLOSE && !connection && !match_number(match, REMOTE)))
        return;
    if (!connection || is_opening) {
        connection = pairs_begin(net->connections, key_of(match));
        *connection = (struct connection){.since = is_opening ? match->event->time
                                                              : analysis_start(net->analysis),
                                          .first_state = state};
    }
    const bool has_failed =
        state == TCP_CLOSE && connection->first_state != TCP_CLOSE && !connection->is_established;
    if (!is_opening && !connection->is_established)
        note_established(net, match, connection, has_failed);
    /* connect() and close() lead to these. */
    if (state == TCP_SYN_SENT || ((state == TCP_FIN_WAIT1 || state == TCP_LAST_ACK) &&
                                  !connection->sums[SENT] && !connection->sums[RECEIVED]))
        connection->owner = match->thread;
    if (state != TCP_CLOSE)
        return;
    const bool is_whole =
        connection->first_state == TCP_SYN_SENT || connection->first_state == TCP_SYN_RECV;
    if (!has_failed)
        add_connection(net, is_whole ? net->whole : net->partial, connection, match->event->time);
    pairs_end(net->connections, key_of(match));
}

static void add_traffic(struct net *net, const struct event_match *match, enum sum direction)
{
    const uint64_t family = match_number(match, FAMILY);
    const int32_t size = (int32_t)match_number(match, STATE_OR_SIZE);
    struct table_case call = case_until(match, match->event->time);

    if ((family != AF_INET && family != AF_INET6) || size <= 0 ||
        match_number(match, FLAGS) & MSG_PEEK)
        return;
    const uint64_t protocol = match_number(match, PROTOCOL);
    const char *other = protocol == IPPROTO_UDP ? "UDP" : "other";
    call.subject = protocol == IPPROTO_TCP ? "TCP" : other;
    call.value = (uint64_t)size;
    call.sums[direction] = size;
    table_add(net->traffic, &call);

    struct connection *connection = pairs_find(net->connections, key_of(match));
    if (connection) {
        connection->owner = match->thread;
        connection->sums[direction] += size;
    }
}

static void note_sent(void *net, const struct event_match *match)
{
    add_traffic(net, match, SENT);
}

static void note_received(void *net, const struct event_match *match)
{
    add_traffic(net, match, RECEIVED);
}

static void count_for_owner(const struct net *net, const struct event_match *match,
                            struct table *table, const char *subject)
{
    const struct connection *connection = pairs_find(net->connections, key_of(match));
    struct table_case one = case_until(match, match->event->time);

    one.thread = connection ? connection->owner : NULL;
    one.subject = subject;
    table_add(table, &one);
}

static void note_retransmit(void *data, const struct event_match *match)
{
    struct net *net = data;
    struct connection *connection = pairs_find(net->connections, key_of(match));
    char local[ENDPOINT_ROOM];
    char remote[ENDPOINT_ROOM];

    if (connection)
        connection->sums[RETRANSMITS]++;
    read_endpoint(net, match, LOCAL, local);
    read_endpoint(net, match, REMOTE, remote);
    count_for_owner(net, match, net->retransmits,
                    analysis_format(net->analysis, "%s -> %s", local, remote));
}

static void note_reset(void *data, const struct event_match *match)
{
    const struct net *net = data;

    count_for_owner(net, match, net->resets,
                    strstr(match->event->type->name, "send") ? "sent" : "received");
}

static void note_drop(void *data, const struct event_match *match)
{
    const struct net *net = data;
    struct table_case drop = case_until(match, match->event->time);

    drop.thread = NULL;
    drop.subject =
        analysis_format(net->analysis, "%s in %s",
                        match->fields[0] ? match_text(net->analysis, match, 0).text : "Dropped",
                        match_function(net->analysis, match, 1));
    table_add(net->drops, &drop);
}

static const struct subscription subscriptions[] = {
    {"sock/inet_sock_set_state", FIELDS, note_state},
    {"sock/sock_send_length", FIELDS, note_sent},
    {"sock/sock_recv_length", FIELDS, note_received},
    {"tcp/tcp_retransmit_skb tcp/tcp_retransmit_synack", FIELDS, note_retransmit},
    {"tcp/tcp_send_reset tcp/tcp_receive_reset", FIELDS, note_reset},
    {"skb/kfree_skb", "reason location", note_drop},
    {0},
};

static void begin(struct report *report, void *state)
{
    struct net *net = state;

    net->analysis = report->analysis;
    net->connections = report_pairs(report, sizeof(struct connection), PAIRS_ON_ANY_CPU);
    net->whole = report_add_table(report, &whole_spec);
    net->partial = report_add_table(report, &partial_spec);
    net->connects = report_add_table(report, &connects_spec);
    net->traffic = report_add_table(report, &traffic_spec);
    net->retransmits = report_add_table(report, &retransmits_spec);
    net->resets = report_add_table(report, &resets_spec);
    net->drops = report_add_table(report, &drops_spec);
    subscribe_all(report->analysis, subscriptions, state);
}

static void add_open(void *data, struct pair_key key G_GNUC_UNUSED, const void *begun)
{
    struct net *net = data;

    if (((const struct connection *)begun)->is_established)
        add_connection(net, net->partial, begun, analysis_end(net->analysis));
}

static void finish(struct report *report, void *state)
{
    struct net *net = state;

    pairs_for_each(net->connections, add_open, net);
    note_dropped(report, pairs_dropped(net->connections), "connections");
    if (follows_some_threads(report->analysis) && !report_is_empty(report))
        report_note(report, "The recording lacks what the network did outside the threads that it "
                            "followed. Record without -F, -P or --cgroup to have that.");
}

const struct report_kind net_report = {
    .name = "net",
    .purpose = "connections, their lifetimes, retransmits, and drops by reason",
    .recording = "--preset net",
    .events = "sock/inet_sock_set_state tcp/tcp_retransmit_skb skb/kfree_skb",
    .state_size = sizeof(struct net),
    .begin = begin,
    .finish = finish,
};

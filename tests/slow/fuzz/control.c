/* The control protocol, as a daemon in this process receives it on its socket. Each part of the
 * input is a byte that says who sends it and with which descriptor, and then a datagram. The daemon
 * has only the plugin below, so no request reaches the kernel's tracing or opens a path. */
#include "config/session_options.h"
#include "daemon/connection.h"
#include "daemon/daemon.h"
#include "slow/fuzz/target.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#define SOCKET "control.socket"
#define SERIES "series"

enum {
    CLIENTS = 4, /* the last two count as a user other than root */
    DESCRIPTOR_SHIFT = 2,
    DESCRIPTORS = 4,
    HANGS_UP = 1 << 4, /* without waiting for the reply */
    SOME_USER = 1000,
};

static struct registry *registry;
static int descriptors[DESCRIPTORS];

static int start(struct probesd_source *source, void *state G_GNUC_UNUSED)
{
    return probesd_get_bool(source->options, "fails") ? probesd_fail(source, -EIO, "as asked")
                                                      : probesd_emit_counter(source, "fuzz", 1);
}

static void prepare(void)
{
    static const struct probesd_option fails = {
        .size = sizeof fails, .type = PROBESD_BOOL, .name = "fails"};
    struct plugin *plugin = g_new(struct plugin, 1);

    json_object_seed(1);
    *plugin =
        (struct plugin){.entry = {.name = "fuzz", .start = start}, .options = g_ptr_array_new()};
    g_ptr_array_add(plugin->options, (void *)&fails);
    for (option_list option = common_source_options; *option; option++)
        g_ptr_array_add(plugin->options, (void *)*option);
    g_ptr_array_add(plugin->options, NULL);
    registry = registry_new();
    g_ptr_array_add(registry->plugins, plugin);

    g_mkdir_with_parents(SERIES, 0700);
    descriptors[0] = -1;
    descriptors[1] = memory_file_new("output");
    descriptors[2] = open(SERIES, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    descriptors[3] = open("output", O_RDONLY | O_CLOEXEC);
}

/* Every request gets a reply; libFuzzer's timeout finds one that does not. */
static void await_reply(int client)
{
    for (bool has_reply = false; !has_reply;) {
        ProtobufCMessage *notice;
        const int result = wire_receive(client, &control__notice__descriptor, &notice, NULL);

        if (result == -EAGAIN) {
            g_main_context_iteration(NULL, true);
            continue;
        }
        g_assert_cmpint(result, ==, 0);
        const Control__Reply *reply = ((const Control__Notice *)notice)->reply;
        has_reply = reply != NULL;
        g_assert_true(!reply || reply->outcome == CONTROL__OUTCOME__DONE || *reply->reason);
        protobuf_c_message_free_unpacked(notice, NULL);
    }
}

static int connect_client(struct daemon *daemon, bool is_root)
{
    const int client = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    struct sockaddr_un address;

    wire_address(SOCKET, &address);
    g_assert_true(connect(client, (const struct sockaddr *)&address, sizeof address) == 0);
    await_reply(client);
    struct connection *connection = daemon->connections->pdata[daemon->connections->len - 1];
    connection->peer.is_root = is_root;
    connection->peer.uid = is_root ? connection->peer.uid : SOME_USER;
    return client;
}

static void send_part(struct daemon *daemon, int *clients, struct input part)
{
    const uint8_t choices = input_take_byte(&part);
    int *client = &clients[choices % CLIENTS];
    g_autoptr(GBytes) datagram = g_bytes_new_static(part.bytes, part.size);

    if (*client < 0)
        *client = connect_client(daemon, choices % CLIENTS < CLIENTS / 2);
    g_assert_cmpint(
        wire_send(*client, datagram, descriptors[(choices >> DESCRIPTOR_SHIFT) % DESCRIPTORS]), ==,
        0);
    /* An empty datagram reads as the end of the connection. */
    if (part.size && !(choices & HANGS_UP)) {
        await_reply(*client);
        return;
    }
    g_main_context_iteration(NULL, false);
    close(*client);
    *client = -1;
}

static void remove_outputs(void)
{
    g_autoptr(GDir) entries = g_dir_open(SERIES, 0, NULL);

    for (const char *name; (name = g_dir_read_name(entries));)
        unlinkat(descriptors[2], name, 0);
    g_assert_true(ftruncate(descriptors[1], 0) == 0 && lseek(descriptors[1], 0, SEEK_SET) == 0);
}

static void run(struct input input)
{
    const struct daemon_settings settings = {
        .socket_path = SOCKET, .max_sessions = 4, .max_memory_kb = 64 << 10};
    struct daemon *daemon = daemon_new(registry, &settings, NULL);
    int clients[CLIENTS] = {-1, -1, -1, -1};

    g_assert_nonnull(daemon);
    while (input.size)
        send_part(daemon, clients, input_take_part(&input));
    daemon_shut_down(daemon);
    while (daemon_has_sessions(daemon))
        g_main_context_iteration(NULL, true);
    daemon_free(daemon);
    for (size_t i = 0; i < CLIENTS; i++)
        if (clients[i] >= 0)
            close(clients[i]);
    remove_outputs();
}

const struct fuzz_target control_target = {"control", prepare, run};

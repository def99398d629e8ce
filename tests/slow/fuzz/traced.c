/* What Perfetto's service sends, as a producer in this process receives it. Each part of the input
 * is a byte that says how to send the rest. The plugins have the names and options of the staged
 * ones, but only write a counter, so nothing reaches the kernel's tracing or opens a path. */
#include "protocol/wire.h"
#include "slow/fuzz/plugins.h"
#include "traced/link.h"
#include "traced/producer.h"

#include "lib/message_init.h"
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#define SOCKET "traced.socket"

enum {
    /* With neither of these, the part is sent as it is. */
    IS_FRAME = 1 << 0,
    IS_COMMAND = 1 << 1,
    HAS_MEMORY = 1 << 2,
    GOES_ON_AT_ONCE = 1 << 3, /* without answering the producer's calls */
    HANGS_UP = 1 << 4,

    COMMAND_STREAM = 3, /* the request after the binding and the greeting */
    MEMORY_SIZE = 64 * 1024,
    PAGE_SIZE_STEP = 4096,
};

static struct registry *registry;
static int listener;
static int memory;

static int start(struct probesd_source *source, void *state G_GNUC_UNUSED)
{
    return probesd_emit_counter(source, "fuzz", 1);
}

static void print_failure(const char *text)
{
    dprintf(STDERR_FILENO, "%s", text);
}

static void prepare(void)
{
    struct sockaddr_un address;

    /* The producer's messages would add 10 MB a minute to the log. */
    stderr = fopen("/dev/null", "we");
    g_set_printerr_handler(print_failure);
    json_object_seed(1);
    registry = registry_new();
    for (guint i = 0; i < staged_plugins()->plugins->len; i++) {
        struct plugin *plugin = g_memdup2(staged_plugins()->plugins->pdata[i], sizeof *plugin);

        plugin->entry = (struct probesd_plugin){
            .name = plugin->entry.name, .flags = plugin->entry.flags, .start = start};
        g_ptr_array_add(registry->plugins, plugin);
    }
    memory = memfd_create("shared", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    g_assert_true(ftruncate(memory, MEMORY_SIZE) == 0 &&
                  fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK) == 0);
    unlink(SOCKET);
    wire_address(SOCKET, &address);
    listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    g_assert_true(bind(listener, (const struct sockaddr *)&address, sizeof address) == 0 &&
                  listen(listener, 1) == 0);
}

/* It fails once the producer has hung up. */
static void send_bytes(int service, struct input part, bool is_frame, int fd)
{
    const uint32_t size = (uint32_t)part.size;
    GByteArray *bytes =
        g_byte_array_append(g_byte_array_new(), (const uint8_t *)&size, is_frame ? sizeof size : 0);
    g_autoptr(GBytes) whole =
        g_byte_array_free_to_bytes(g_byte_array_append(bytes, part.bytes, size));

    wire_send(service, whole, fd);
}

static void send_reply(int service, uint64_t request, struct input result, int fd)
{
    Traced__Frame__Reply reply = {MESSAGE_OF(traced__frame__reply), PRESENT(is_done, true),
                                  .has_result = result.size != 0,
                                  .result = {result.size, (uint8_t *)result.bytes}};
    const Traced__Frame frame = {MESSAGE_OF(traced__frame), PRESENT(request, request),
                                 .reply = &reply};
    g_autoptr(GBytes) bytes = wire_pack(&frame.base);

    send_bytes(service, (struct input){g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)},
               true, fd);
}

/* Whatever it is told, the producer sends only calls that the service could read. */
static bool answer_call(int service)
{
    static uint8_t bytes[LARGEST_FRAME];
    uint32_t size;

    if (recv(service, &size, sizeof size, MSG_DONTWAIT) <= 0)
        return false;
    g_assert_cmpuint(size, <=, sizeof bytes - sizeof size);
    g_assert_cmpint(recv(service, bytes, size, MSG_WAITALL), ==, size);
    Traced__Frame *frame = traced__frame__unpack(NULL, size, bytes);
    g_assert_true(frame && (frame->bind || frame->call));
    if (frame->call && !frame->call->needs_no_reply && frame->request != COMMAND_STREAM)
        send_reply(service, frame->request, (struct input){0}, -1);
    traced__frame__free_unpacked(frame, NULL);
    return true;
}

static void serve(int service)
{
    while (g_main_context_iteration(NULL, false) || answer_call(service))
        continue;
    for (off_t page = 0; page < MEMORY_SIZE; page += PAGE_SIZE_STEP)
        g_assert_true(pwrite(memory, &(uint32_t){0}, sizeof(uint32_t), page) > 0);
}

static void send_part(int service, struct input part)
{
    const uint8_t choices = input_take_byte(&part);
    const int fd = choices & HAS_MEMORY ? memory : -1;

    if (choices & IS_COMMAND)
        send_reply(service, COMMAND_STREAM, part, fd);
    else
        send_bytes(service, part, choices & IS_FRAME, fd);
    if (choices & HANGS_UP)
        shutdown(service, SHUT_WR);
    if (!(choices & GOES_ON_AT_ONCE))
        serve(service);
}

static void run(struct input input)
{
    struct producer *producer =
        producer_new(registry, &(struct producer_settings){.address = SOCKET}, NULL);
    const int service = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

    while (input.size)
        send_part(service, input_take_part(&input));
    /* Every session ends; libFuzzer's timeout finds one that does not. */
    for (producer_shut_down(producer); producer_has_sessions(producer);)
        serve(service);
    producer_free(producer);
    close(service);
    /* After a slow input, it may have come back. */
    while (poll(&(struct pollfd){.fd = listener, .events = POLLIN}, 1, 0) > 0)
        close(accept4(listener, NULL, NULL, SOCK_CLOEXEC));
}

const struct fuzz_target traced_target = {"traced", prepare, run};

#include "process_stats/arguments.h"

#include "lib/task_events.h"
#include "lib/text_file.h"
#include "process_stats/tree.h"

#include <arpa/inet.h>
#include <errno.h>
#include <linux/cn_proc.h>
#include <linux/connector.h>
#include <linux/filter.h>
#include <linux/netlink.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    PAYLOAD_OFFSET = NLMSG_HDRLEN + sizeof(struct cn_msg),
    EXEC_EVENT = 2, /* PROC_EVENT_EXEC, whose scope differs among the kernel's headers */
};

struct arguments {
    struct probesd_source *source;
    int proc;
    int socket;
    int stop_fd;
    pthread_t thread;
};

static bool send_operation(int connector, uint32_t operation)
{
    uint8_t request[PAYLOAD_OFFSET + sizeof operation];
    const struct nlmsghdr header = {.nlmsg_len = sizeof request, .nlmsg_type = NLMSG_DONE};
    const struct cn_msg message = {.id = {CN_IDX_PROC, CN_VAL_PROC}, .len = sizeof operation};

    memcpy(request, &header, sizeof header);
    memcpy(request + NLMSG_HDRLEN, &message, sizeof message);
    memcpy(request + PAYLOAD_OFFSET, &operation, sizeof operation);
    return send(connector, request, sizeof request, 0) >= 0;
}

/* Forks and exits then wake nobody. */
static bool listen_for_execs(int connector)
{
    const struct sockaddr_nl address = {.nl_family = AF_NETLINK, .nl_groups = CN_IDX_PROC};
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, PAYLOAD_OFFSET + offsetof(struct proc_event, what)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, htonl(EXEC_EVENT), 0, 1),
        BPF_STMT(BPF_RET | BPF_K, UINT32_MAX),
        BPF_STMT(BPF_RET | BPF_K, 0),
    };
    const struct sock_fprog filter = {G_N_ELEMENTS(steps), steps};

    return setsockopt(connector, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof filter) == 0 &&
           bind(connector, (const struct sockaddr *)&address, sizeof address) == 0 &&
           send_operation(connector, PROC_CN_MCAST_LISTEN);
}

static void publish_command_line(const struct arguments *arguments, GString *text, int32_t pid)
{
    struct probesd_source *source = arguments->source;
    const uint64_t time = probesd_now(source);

    if (!text_read(text, arguments->proc, "%d/cmdline", pid) || !text->len)
        return;
    const size_t size = MIN(text->len, MAX_COMMAND_LINE);
    g_autofree struct task_event *event = g_malloc0(task_event_size(size));
    *event = (struct task_event){
        .time = time, .tid = pid, .kind = TASK_ARGUMENTS, .path_size = (uint32_t)size};
    memcpy(event->path, text->str, size);
    source->host->publish(source, TOPIC_TASK_EVENTS, event, task_event_size(size));
}

static void *run(void *data)
{
    const struct arguments *arguments = data;
    struct pollfd inputs[] = {{arguments->stop_fd, POLLIN, 0}, {arguments->socket, POLLIN, 0}};
    g_autoptr(GString) text = g_string_new(NULL);

    pthread_setname_np(pthread_self(), "probesd-args");
    /* It has less than a millisecond to get there before the briefest programs end. */
    pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){1});
    while ((poll(inputs, G_N_ELEMENTS(inputs), -1) >= 0 || errno == EINTR) && !inputs[0].revents) {
        uint8_t message[PAYLOAD_OFFSET + sizeof(struct proc_event)];
        struct proc_event event;

        if (recv(arguments->socket, message, sizeof message, 0) != sizeof message)
            continue;
        memcpy(&event, message + PAYLOAD_OFFSET, sizeof event);
        publish_command_line(arguments, text, event.event_data.exec.process_tgid);
    }
    return NULL;
}

static void free_arguments(struct arguments *arguments)
{
    if (arguments->socket >= 0)
        close(arguments->socket);
    if (arguments->stop_fd >= 0)
        close(arguments->stop_fd);
    g_free(arguments);
}

struct arguments *arguments_start(struct probesd_source *source, int proc)
{
    struct arguments *arguments = g_new(struct arguments, 1);

    *arguments = (struct arguments){
        .source = source,
        .proc = proc,
        .socket = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_CONNECTOR),
        .stop_fd = eventfd(0, EFD_CLOEXEC),
    };
    const bool is_listening =
        arguments->socket >= 0 && arguments->stop_fd >= 0 && listen_for_execs(arguments->socket);
    const int error =
        is_listening ? pthread_create(&arguments->thread, NULL, run, arguments) : errno;

    if (!error)
        return arguments;
    probesd_log(source, PROBESD_LOG_WARNING,
                "brief processes will have a path and no arguments, because the kernel's process "
                "connector fails: %s",
                g_strerror(error));
    free_arguments(arguments);
    return NULL;
}

void arguments_stop(struct arguments *arguments)
{
    eventfd_write(arguments->stop_fd, 1);
    pthread_join(arguments->thread, NULL);
    send_operation(arguments->socket, PROC_CN_MCAST_IGNORE);
    free_arguments(arguments);
}

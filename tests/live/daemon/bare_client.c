#include "live/daemon/bare_client.h"

#include "live/daemon/fixture.h"

#include <poll.h>
#include <sys/socket.h>

void assert_next_outcome(int socket, Control__Outcome outcome)
{
    ProtobufCMessage *message;

    ck_assert_int_eq(poll(&(struct pollfd){socket, POLLIN, 0}, 1, -1), 1);
    ck_assert_int_eq(wire_receive(socket, &control__notice__descriptor, &message, NULL), 0);
    const Control__Reply *reply = ((const Control__Notice *)message)->reply;
    ck_assert(reply && reply->outcome == outcome);
    protobuf_c_message_free_unpacked(message, NULL);
}

int connect_unanswered(void)
{
    const int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    struct sockaddr_un address;

    ck_assert(wire_address(SOCKET, &address));
    ck_assert_int_eq(connect(fd, (struct sockaddr *)&address, sizeof address), 0);
    return fd;
}

int connect_bare(void)
{
    const int fd = connect_unanswered();

    assert_next_outcome(fd, CONTROL__OUTCOME__DONE);
    return fd;
}

GBytes *request_of(unsigned verb)
{
    Control__Request request = CONTROL__REQUEST__INIT;

    request.verb = (Control__Verb)verb;
    return wire_pack(&request.base);
}

void assert_others_are_served(void)
{
    g_autoptr(Client) client = client_with(ROOT, QUIET(""));

    assert_ok(client, probesd_client_flush(client));
    g_autoptr(Trace) trace = stop_and_load(client);
    ck_assert_uint_eq(count_on_track(trace, "steps"), 3);
}

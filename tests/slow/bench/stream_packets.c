/* Takes a whole session from the daemon through the client library, and prints its size.
 *
 *   stream-packets SOCKET CONFIG
 */
#include <err.h>
#include <probesd/client.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: stream-packets SOCKET CONFIG");
    const struct probesd_session_request request = {
        .size = sizeof request, .output = PROBESD_TO_STREAM, .config = argv[2]};
    struct probesd_client *client = probesd_client_new();
    const void *packet;
    size_t total = 0;

    if (probesd_client_connect(client, argv[1]) < 0 || probesd_client_create(client, &request) < 0)
        errx(1, "%s", probesd_client_error(client));
    for (size_t size; probesd_client_next_packet(client, &packet, &size, -1) == 1;)
        total += size;
    if (probesd_client_wait(client, -1) < 0)
        errx(1, "%s", probesd_client_error(client));
    printf("%zu\n", total);
    probesd_client_free(client);
    return 0;
}

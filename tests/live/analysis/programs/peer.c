/* A server on the loopback device is slow to answer one request. */
#include "planted.h"

#include <netinet/in.h>

NAMED void look_up(int round)
{
    if (round == BAD_ROUND)
        sleep_ms(STALL_MS);
}

static int serve(int listener)
{
    const int client = accept(listener, NULL, NULL);
    char byte;

    be_named("server");
    for (int round = 0; read(client, &byte, 1) == 1; round++) {
        look_up(round);
        MUST(write(client, &byte, 1) == 1);
    }
    return 0;
}

NAMED void call_server(int server)
{
    char byte = 0;

    MUST(write(server, &byte, 1) == 1 && read(server, &byte, 1) == 1);
}

int main(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    const int listener = socket(AF_INET, SOCK_STREAM, 0);

    MUST(bind(listener, (struct sockaddr *)&address, size) == 0 && listen(listener, 1) == 0);
    MUST(getsockname(listener, (struct sockaddr *)&address, &size) == 0);
    if (fork() == 0)
        return serve(listener);
    be_named("worker");
    const int server = socket(AF_INET, SOCK_STREAM, 0);
    MUST(connect(server, (struct sockaddr *)&address, size) == 0);
    for (int round = 0; round < ROUNDS; round++) {
        sleep_ms(10);
        call_server(server);
    }
    return 0;
}

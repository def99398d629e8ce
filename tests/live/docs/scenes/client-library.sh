# shellcheck shell=sh
frame() {
    cat <<'END'
#include <probesd/client.h>
#include <stdio.h>
#pragma GCC diagnostic ignored "-Wunused-variable"
extern struct probesd_client *client;
extern const char *json;
extern const void *packet;
extern size_t size;
void do_the_work(void);
void consume(const void *, size_t);
void frame(void)
{
#include FRAGMENT
}
END
}

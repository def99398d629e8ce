/* A lock is held across a sleep. The worker's idle wait for a request is longer than its stall. */
#include "planted.h"

static pthread_mutex_t cache = PTHREAD_MUTEX_INITIALIZER;
static int requests[2];

NAMED void handle_request(void)
{
    pthread_mutex_lock(&cache);
    pthread_mutex_unlock(&cache);
    KEEP_FRAME();
}

static void *worker(void *unused)
{
    char request;

    be_named("worker");
    while (read(requests[0], &request, 1) == 1)
        handle_request();
    return unused;
}

NAMED void refresh_cache(void)
{
    pthread_mutex_lock(&cache);
    sleep_ms(STALL_MS);
    pthread_mutex_unlock(&cache);
    KEEP_FRAME();
}

static void *janitor(void *unused)
{
    be_named("janitor");
    refresh_cache();
    return unused;
}

int main(void)
{
    MUST(pipe(requests) == 0);
    const pthread_t thread = start(worker);
    for (int round = 0; round < ROUNDS; round++) {
        if (round == BAD_ROUND)
            pthread_detach(start(janitor));
        sleep_ms(round == 3 ? 2 * STALL_MS : 15);
        MUST(write(requests[1], "", 1) == 1);
    }
    close(requests[1]);
    return pthread_join(thread, NULL);
}

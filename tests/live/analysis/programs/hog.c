/* A real-time thread takes the worker's only CPU. */
#include "planted.h"

NAMED void mine_coins(void)
{
    compute_ms(STALL_MS);
}

static void *hog(void *unused)
{
    be_named("hog");
    share_one_cpu(10);
    sleep_ms(100);
    mine_coins();
    return unused;
}

int main(void)
{
    const pthread_t thread = start(hog);

    be_named("worker");
    share_one_cpu(0);
    for (int round = 0; round < ROUNDS; round++)
        sleep_ms(10);
    return pthread_join(thread, NULL);
}

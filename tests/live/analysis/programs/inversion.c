/* The worker needs a lock whose holder is kept off the CPU by a thread of middle priority. */
#include "planted.h"

#include <semaphore.h>

static pthread_mutex_t table = PTHREAD_MUTEX_INITIALIZER;
static sem_t is_held;

NAMED void update_table(void)
{
    pthread_mutex_lock(&table);
    pthread_mutex_unlock(&table);
    KEEP_FRAME();
}

static void *high(void *unused)
{
    be_named("worker");
    share_one_cpu(30);
    for (int round = 0; round < 2 * ROUNDS; round++) {
        sleep_ms(5);
        update_table();
    }
    return unused;
}

NAMED void encode_video(void)
{
    compute_ms(STALL_MS);
}

static void *middle(void *unused)
{
    be_named("encoder");
    share_one_cpu(20);
    sem_wait(&is_held);
    encode_video();
    return unused;
}

int main(void)
{
    sem_init(&is_held, 0, 0);
    const pthread_t threads[] = {start(high), start(middle)};
    be_named("logger");
    share_one_cpu(10);
    sleep_ms(60);
    pthread_mutex_lock(&table);
    sem_post(&is_held);
    pthread_mutex_unlock(&table);
    return pthread_join(threads[0], NULL) || pthread_join(threads[1], NULL);
}

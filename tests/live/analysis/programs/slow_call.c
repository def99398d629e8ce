/* Nobody else is to blame: one request makes the worker itself compute for long. */
#include "planted.h"

NAMED void rebuild_index(void)
{
    compute_ms(STALL_MS);
}

int main(void)
{
    be_named("worker");
    share_one_cpu(10);
    for (int round = 0; round < ROUNDS; round++) {
        sleep_ms(round == 3 ? 2 * STALL_MS : 10);
        if (round == BAD_ROUND)
            rebuild_index();
    }
    return 0;
}

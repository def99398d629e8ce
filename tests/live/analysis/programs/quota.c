/* The worker wants more CPU time than its cgroup's quota. The argument is the cgroup.procs to join.
 */
#include "planted.h"

int main(int argc, char **argv)
{
    FILE *members = argc > 1 ? fopen(argv[1], "w") : NULL;

    be_named("worker");
    sleep_ms(50);
    MUST(members && fprintf(members, "%d\n", getpid()) > 0 && fclose(members) == 0);
    for (int round = 0; round < ROUNDS; round++) {
        sleep_ms(10);
        compute_ms(round == BAD_ROUND ? 50 : 0);
    }
    return 0;
}

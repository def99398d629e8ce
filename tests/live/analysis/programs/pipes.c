/* Four processes in a chain of pipes, of which the first is once slow. */
#include "planted.h"

NAMED void fetch_record(int round)
{
    sleep_ms(round == BAD_ROUND ? STALL_MS : 5);
}

NAMED void pass_on(int from, int to)
{
    char record;

    while (read(from, &record, 1) == 1)
        MUST(to < 0 || write(to, &record, 1) == 1);
}

int main(void)
{
    static const char *const names[] = {"source", "parser", "filter"};
    int from = -1;

    for (size_t stage = 0; stage < sizeof names / sizeof *names; stage++) {
        int link[2];

        MUST(pipe(link) == 0);
        if (fork() == 0) {
            be_named(names[stage]);
            for (int round = 0; stage == 0 && round < ROUNDS; round++) {
                fetch_record(round);
                MUST(write(link[1], "", 1) == 1);
            }
            pass_on(from, link[1]);
            return 0;
        }
        close(link[1]);
        from = link[0];
    }
    be_named("worker");
    pass_on(from, -1);
    return 0;
}

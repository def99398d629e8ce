/* A steady load. The arguments are its number of rounds, and the milliseconds that parse takes. */
#include "planted.h"

NAMED void parse(long milliseconds)
{
    compute_ms(milliseconds);
}

NAMED void render(void)
{
    compute_ms(2);
}

int main(int argc, char **argv)
{
    MUST(argc == 3);
    for (long round = strtol(argv[1], NULL, 10); round > 0; round--) {
        parse(strtol(argv[2], NULL, 10));
        render();
        sleep_ms(4);
    }
    return 0;
}

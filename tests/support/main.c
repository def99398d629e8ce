#include "support/test.h"

#include <errno.h>

enum {
    AUTOMAKE_SKIP = 77
};

int main(void)
{
    Suite *suite = suite_create(program_invocation_short_name);

    scratch_create();
    add_tests(suite);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    const int status = srunner_ntests_failed(runner) ? EXIT_FAILURE
                       : srunner_ntests_run(runner)  ? EXIT_SUCCESS
                                                     : AUTOMAKE_SKIP;
    srunner_free(runner);
    scratch_remove();
    return status;
}

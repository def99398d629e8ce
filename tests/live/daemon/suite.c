#include "live/daemon/fixture.h"

void add_tests(Suite *suite)
{
    add_service_tests(suite);
    add_command_tests(suite);
    add_library_tests(suite);
    add_trace_tests(suite);
    add_robustness_tests(suite);
    if (is_root_or_skip("connecting as other users"))
        add_access_tests(suite);
    if (machine_enter_or_skip())
        add_kernel_tests(suite);
}

#include "reports/kinds/kinds.h"

const struct report_kind *const report_kinds[] = {
    &runqueue_report,
    NULL,
};

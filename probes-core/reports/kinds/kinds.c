#include "reports/kinds/kinds.h"

const struct report_kind *const report_kinds[] = {
    &cpu_report, &waits_report, &runqueue_report, &syscalls_report,  &files_report, &disk_report,
    &irq_report, &net_report,   &memory_report,   &processes_report, &spans_report, NULL,
};

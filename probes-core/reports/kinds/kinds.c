#include "reports/kinds/kinds.h"

const struct report_kind *const report_kinds[] = {
    &runqueue_report, &syscalls_report, &files_report,     &disk_report, &irq_report,
    &net_report,      &memory_report,   &processes_report, NULL,
};

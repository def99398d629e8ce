#include "tools/common/messages.h"

#include "lib/log.h"

void print_message(void *verbose, enum probesd_log_level level, const char *text)
{
    if (level == PROBESD_LOG_RESULT)
        log_result("%s", text);
    else if (level != PROBESD_LOG_INFO || *(const bool *)verbose)
        log_message("%s", text);
}

void print_config(const json_t *config)
{
    json_dumpf(config, stdout, JSON_INDENT(2) | JSON_SORT_KEYS | JSON_ENSURE_ASCII);
    putchar('\n');
}

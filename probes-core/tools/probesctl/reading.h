/* What the commands that read traces share: the filters' flags, the help, standard output, and the
 * report of what could not be read. */
#ifndef PROBESD_TOOLS_PROBESCTL_READING_H
#define PROBESD_TOOLS_PROBESCTL_READING_H

#include "reader/reader.h"
#include "reports/filter.h"
#include "reports/printer.h"
#include "tools/common/flag.h"

struct reading {
    struct filter filter;
    bool as_json;
    bool wants_help;
    GPtrArray *operands;
    struct printer *printer; /* of standard output */
    GPtrArray *readers;
};

struct reading_command {
    const char *name;
    const char *usage; /* its operands; NULL for one trace */
    const char *purpose;
    const char *json_help;    /* NULL if it has no --json */
    const struct flag *flags; /* its own, whose target is `data`; may be NULL */
    bool (*run)(struct reading *reading, void *data, GError **error);
    guint fewest_operands; /* both are 1 unless they are set */
    guint most_operands;
};

/* `argv` is the command line without the command's name. Returns the exit status. */
int reading_run(const struct reading_command *command, void *data, char **argv, GError **error);
/* The reader lasts until the command has run, and its faults are reported then. */
Reader *reading_open(struct reading *reading, const char *path, GError **error);

/* It frees `text`. */
void print_text(struct printer *printer, char *text);

#endif

#include "tools/probesctl/reading.h"

#include "lib/error.h"
#include "lib/log.h"
#include "reports/faults.h"

#include <signal.h>
#include <unistd.h>

static bool take_flag(void *data, const struct flag *flag, const char *argument, GError **error)
{
    struct reading *reading = data;
    struct filter *filter = &reading->filter;

    if (flag->letter == 'P')
        return filter_add_pids(filter, argument, error);
    if (flag->letter == 'M')
        return filter_add_cpus(filter, argument, error);
    if (strcmp(flag->name, "comm") == 0)
        return filter_add_comms(filter, argument, error);
    if (strcmp(flag->name, "from") == 0)
        return filter_parse_time(argument, &filter->from, error);
    if (strcmp(flag->name, "to") == 0)
        return filter_parse_time(argument, &filter->to, error);
    reading->as_json |= strcmp(flag->name, "json") == 0;
    reading->wants_help |= flag->letter == 'h';
    return true;
}

static const struct flag shared_flags[] = {
    {"pid", 'P', "PID", take_flag, NULL, "only these processes or threads"},
    {"comm", 0, "NAME", take_flag, NULL, "only threads with these names or globs"},
    {"cpu", 'M', "0-3,8", take_flag, NULL, "only these CPUs"},
    {"from", 0, "TIME", take_flag, NULL, "seconds as shown, or +20ms from the start"},
    {"to", 0, "TIME", take_flag, NULL, "likewise"},
    {"help", 'h', NULL, take_flag, NULL, NULL},
    {"socket", 0, "SOCKET", take_flag, NULL, NULL}, /* for aliases that always give it */
    {0},
};

static bool parse(struct reading *reading, const struct reading_command *command,
                  const struct flag_group *groups, size_t group_count, char **argv, GError **error)
{
    const struct filter *filter = &reading->filter;
    const guint fewest = MAX(command->fewest_operands, 1);
    char **rest;

    if (!flags_parse(groups, group_count, argv, reading->operands, &rest, error))
        return false;
    while (rest && *rest)
        g_ptr_array_add(reading->operands, *rest++);
    if (reading->wants_help)
        return true;
    if (reading->operands->len < fewest ||
        reading->operands->len > MAX(command->most_operands, fewest))
        return fail(error, EINVAL, "%s takes %s%s", command->name,
                    command->usage ? command->usage : "one file, or - for standard input",
                    reading->operands->len > fewest + 1 ? "; put quotes around a glob" : "");
    return filter->from.is_relative != filter->to.is_relative ||
           filter->from.time <= filter->to.time || fail(error, EINVAL, "--from is later than --to");
}

Reader *reading_open(struct reading *reading, const char *path, GError **error)
{
    Reader *reader = reader_open(path, error);

    if (reader)
        g_ptr_array_add(reading->readers, reader);
    return reader;
}

static bool read_and_print(struct reading *reading, const struct reading_command *command,
                           void *data, GError **error)
{
    signal(SIGPIPE, SIG_IGN);
    reading->printer = printer_new(STDOUT_FILENO);
    bool is_done = command->run(reading, data, error);
    printer_flush(reading->printer);
    const bool has_audience = !reading->printer->failure;
    is_done &= printer_finish(reading->printer, is_done ? error : NULL);
    for (guint i = 0; has_audience && i < reading->readers->len; i++) {
        g_autoptr(GError) damage = NULL;

        /* It may be why the command has found nothing. */
        if (report_faults(reading->readers->pdata[i], &damage))
            continue;
        if (is_done)
            g_propagate_error(error, g_steal_pointer(&damage));
        else
            log_message("%s", damage->message);
        is_done = false;
    }
    return is_done;
}

static void free_reader(void *reader)
{
    reader_free(reader);
}

int reading_run(const struct reading_command *command, void *data, char **argv, GError **error)
{
    const struct flag json_flags[] = {
        {command->json_help ? "json" : NULL, 0, NULL, take_flag, NULL, command->json_help}, {0}};
    struct reading reading = {.operands = g_ptr_array_new(),
                              .readers = g_ptr_array_new_with_free_func(free_reader)};
    const struct flag_group groups[] = {{json_flags, &reading},
                                        {command->flags ? command->flags : json_flags + 1, data},
                                        {shared_flags, &reading}};

    filter_init(&reading.filter);
    bool is_done = parse(&reading, command, groups, G_N_ELEMENTS(groups), argv, error);
    if (is_done && reading.wants_help) {
        printf("Usage: probesctl %s [OPTION]... %s\n%s\n\n", command->name,
               command->usage ? command->usage : "FILE|-", command->purpose);
        for (size_t i = 0; i < G_N_ELEMENTS(groups); i++)
            flags_explain(groups[i].flags);
    } else if (is_done) {
        is_done = read_and_print(&reading, command, data, error);
    }
    g_ptr_array_unref(reading.readers);
    g_ptr_array_unref(reading.operands);
    filter_clear(&reading.filter);
    return is_done ? STATUS_DONE : STATUS_FAILED;
}

void print_text(struct printer *printer, char *text)
{
    printer_add(printer, text);
    g_free(text);
}

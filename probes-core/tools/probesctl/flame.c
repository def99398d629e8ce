#include "lib/error.h"
#include "lib/log.h"
#include "lib/nearest.h"
#include "reports/cells.h"
#include "reports/coverage.h"
#include "reports/flame/formats.h"
#include "tools/probesctl/commands.h"
#include "tools/probesctl/reading.h"

#include <sys/stat.h>
#include <unistd.h>

static const struct format {
    const char *name;
    const char *suffix;
    const char *stem; /* of the file that it goes to by default; NULL for standard output */
    profile_format_fn *write;
} formats[] = {
    {"svg", ".svg", "flame", profile_as_svg},
    {"folded", ".folded", NULL, profile_as_folded},
    {"pprof", ".pb.gz", "profile", profile_as_pprof},
};

struct request {
    enum profile_kind kind;
    const struct format *format;
    const char *output;
};

static bool take_kind(void *data, const struct flag *flag, const char *argument G_GNUC_UNUSED,
                      GError **error G_GNUC_UNUSED)
{
    struct request *request = data;

    if (strcmp(flag->name, "off-cpu") != 0)
        request->kind = strcmp(flag->name, "wakers") == 0 ? PROFILE_WAKERS : PROFILE_EVENTS;
    else if (request->kind != PROFILE_WAKERS)
        request->kind = PROFILE_OFF_CPU;
    return true;
}

static bool take_format(void *data, const struct flag *flag G_GNUC_UNUSED, const char *argument,
                        GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (spells_name(argument, formats[i].name)) {
            ((struct request *)data)->format = &formats[i];
            return true;
        }
    }
    return fail(error, EINVAL, "--format takes svg, folded or pprof, not \"%s\"", argument);
}

static bool take_output(void *data, const struct flag *flag G_GNUC_UNUSED, const char *argument,
                        GError **error)
{
    ((struct request *)data)->output = argument;
    return *argument || fail(error, EINVAL, "-o needs a file name, or - for standard output");
}

static const struct flag flags[] = {
    {"off-cpu", 0, NULL, take_kind, NULL, "where threads blocked, and not where they ran"},
    {"wakers", 0, NULL, take_kind, NULL, "the same, with the waker's stack on top of each"},
    {"events", 0, NULL, take_kind, NULL, "the user stacks that -T recorded"},
    {"format", 0, "svg|folded|pprof", take_format, NULL,
     "by default svg, or as the file's name says"},
    {"output", 'o', "FILE|-", take_output, NULL,
     "by default flame.svg, profile.pb.gz, or - if folded"},
    {0},
};

static const struct format *format_of(const char *path)
{
    g_autofree char *name = g_ascii_strdown(path ? path : "", -1);
    const char *dot = strrchr(name, '.');

    if (!dot || strchr(dot, '/'))
        return &formats[0];
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_str_has_suffix(name, formats[i].suffix) || strcmp(dot + 1, formats[i].name) == 0)
            return &formats[i];
    log_message("%s will be SVG, whatever its name says; see --format", path);
    return &formats[0];
}

static char *first_free_name(const struct format *format)
{
    g_autoptr(GString) name = g_string_new(NULL);
    struct stat status;

    g_string_printf(name, "%s%s", format->stem, format->suffix);
    for (unsigned number = 2; lstat(name->str, &status) == 0; number++)
        g_string_printf(name, "%s-%u%s", format->stem, number, format->suffix);
    return g_strdup(name->str);
}

static bool spares_traces(const char *output, const GPtrArray *traces, GError **error)
{
    struct stat target;
    struct stat trace;

    for (guint i = 0; output && stat(output, &target) == 0 && i < traces->len; i++)
        if ((strcmp(traces->pdata[i], "-") == 0 ? fstat(STDIN_FILENO, &trace)
                                                : stat(traces->pdata[i], &trace)) == 0 &&
            S_ISREG(trace.st_mode) && trace.st_dev == target.st_dev &&
            trace.st_ino == target.st_ino)
            return fail(error, EINVAL, "-o would overwrite the trace %s", output);
    return true;
}

static bool save(const struct request *request, const GString *bytes, GError **error)
{
    const char *usual = request->format->stem ? NULL : "-";
    const char *asked = request->output ? request->output : usual;
    g_autofree char *path = asked ? g_strdup(asked) : first_free_name(request->format);
    const bool is_stdout = strcmp(path, "-") == 0;
    FILE *file = is_stdout ? stdout : fopen(path, asked ? "we" : "wxe");
    bool is_written = file && fwrite(bytes->str, 1, bytes->len, file) == bytes->len;

    if (file)
        is_written &= (is_stdout ? fflush(file) : fclose(file)) == 0;
    if (!is_written && errno != EPIPE)
        return fail(error, EIO, "cannot write %s: %s", is_stdout ? "the output" : path,
                    g_strerror(errno));
    if (!asked)
        log_message("wrote %s", path);
    return true;
}

static void tell_coverage(const Profile *profile)
{
    const Analysis *analysis = profile->analysis;
    g_autofree char *loss = describe_loss(analysis);

    if (analysis->lost_count || analysis->has_uncounted_loss)
        log_message("%s lost %s in this part", reader_name(analysis->reader), loss);
    if (profile->left_out_blocks)
        log_message("%s short blocks of busy threads are estimated from a sample",
                    number_cell(profile->left_out_blocks, UNIT_COUNT).text);
}

static bool draw(const struct request *request, Analysis *after, Analysis *before, GError **error)
{
    g_autoptr(Profile) earlier = before ? profile_new(before, request->kind, error) : NULL;
    g_autoptr(Profile) profile =
        !before || earlier ? profile_new(after, request->kind, error) : NULL;

    if (!profile)
        return false;
    if (earlier && earlier->is_time != profile->is_time)
        return fail(error, EINVAL, "one trace samples time, and the other something else");
    g_autoptr(GString) bytes = request->format->write(profile, earlier);
    if (earlier)
        tell_coverage(earlier);
    tell_coverage(profile);
    return save(request, bytes, error);
}

static bool run(struct reading *reading, void *data, GError **error)
{
    struct request *request = data;
    const GPtrArray *traces = reading->operands;
    Reader *readers[2] = {NULL};

    if (!spares_traces(request->output, traces, error))
        return false;
    if (!request->format)
        request->format = format_of(request->output);
    for (guint i = 0; i < traces->len; i++)
        if (!(readers[i] = reading_open(reading, traces->pdata[i], error)))
            return false;
    g_autoptr(Analysis) first = analysis_new(readers[0], &reading->filter);
    g_autoptr(Analysis) second = readers[1] ? analysis_new(readers[1], &reading->filter) : NULL;
    return second ? draw(request, second, first, error) : draw(request, first, NULL, error);
}

int run_flame(char **argv, GError **error)
{
    static const struct reading_command command = {
        .name = "flame",
        .usage = "[BEFORE] FILE|-",
        .purpose = "Draws a flame graph of a trace's stacks, or of how they differ from BEFORE's.",
        .flags = flags,
        .run = run,
        .fewest_operands = 1,
        .most_operands = 2};

    return reading_run(&command, &(struct request){0}, argv, error);
}

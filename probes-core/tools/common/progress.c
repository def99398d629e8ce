#include "tools/common/progress.h"

#include "lib/log.h"
#include "lib/status_line.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum {
    /* Readers commit no more often, and each redraw is a waking in the trace. */
    PERIOD_MS = 500,
};

struct progress {
    progress_fn *count;
    void *data;
    bool terminal_is_shared;
    gint64 started_us;
    guint timer;
};

static char *with_commas(uint64_t number)
{
    GString *text = g_string_new(NULL);

    g_string_printf(text, "%" PRIu64, number);
    for (gssize at = (gssize)text->len - 3; at > 0; at -= 3)
        g_string_insert_c(text, at, ',');
    return g_string_free(text, false);
}

/* GLib puts a no-break space before the unit. */
static char *format_size(uint64_t bytes)
{
    g_autofree char *size = g_format_size(bytes);

    return g_str_to_ascii(size, "C");
}

static char *describe(const struct progress_counts *counts, gint64 seconds)
{
    g_autofree char *events = with_commas(counts->events);
    g_autofree char *lost = with_commas(counts->lost);
    g_autofree char *size = format_size(counts->bytes);

    return g_strdup_printf("recording %d:%02d:%02d  %s events  %s written  %s lost",
                           (int)(seconds / 3600), (int)(seconds / 60 % 60), (int)(seconds % 60),
                           events, size, lost);
}

static gboolean redraw(void *data)
{
    struct progress *progress = data;
    struct progress_counts counts = {0};
    const gint64 now_us = g_get_monotonic_time();

    if (!progress->count(progress->data, &counts))
        return G_SOURCE_CONTINUE;
    if (counts.is_waiting)
        progress->started_us = now_us;
    g_autofree char *text =
        counts.is_waiting ? g_strdup("waiting to be started")
                          : describe(&counts, (now_us - progress->started_us) / G_USEC_PER_SEC);
    status_line_draw(text, progress->terminal_is_shared);
    return G_SOURCE_CONTINUE;
}

/* A script's "probesd &" stays in the terminal's foreground, and is known by this. */
static bool runs_beside_a_script(void)
{
    struct sigaction interrupt;

    return getpgrp() != getpid() && sigaction(SIGINT, NULL, &interrupt) == 0 &&
           interrupt.sa_handler == SIG_IGN;
}

struct progress *progress_new(const struct trace_file *file, bool has_command, progress_fn *count,
                              void *data)
{
    if (!status_line_is_possible())
        return NULL;
    struct progress *progress = g_new(struct progress, 1);

    *progress = (struct progress){
        .count = count,
        .data = data,
        .terminal_is_shared = has_command || trace_file_is_stdout(file) || runs_beside_a_script(),
        .started_us = g_get_monotonic_time(),
        .timer = g_timeout_add(PERIOD_MS, redraw, progress),
    };
    if (!progress->terminal_is_shared)
        redraw(progress);
    return progress;
}

void progress_free(struct progress *progress)
{
    g_source_remove(progress->timer);
    status_line_remove();
    g_free(progress);
}

static char *shell_word(const char *path)
{
    static const char plain[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+,-./:=@_";
    g_autofree char *word = path[strspn(path, plain)] ? g_shell_quote(path) : g_strdup(path);

    return g_strconcat(*path == '-' ? "./" : "", word, NULL);
}

static char *how_to_open(const char *path)
{
    g_autofree char *word = shell_word(path);

    return g_strconcat("open it at https://ui.perfetto.dev, or run: probesctl summary ", word,
                       NULL);
}

void announce_snapshot(const struct trace_file *file, const char *name, bool is_triggered)
{
    g_autofree char *path = trace_file_sibling(file, name);
    g_autofree char *word = shell_word(path);

    if (is_triggered)
        log_message("saved %s; for the cause, run: probesctl why %s", path, word);
    if (!is_triggered || !isatty(STDOUT_FILENO) || !isatty(STDERR_FILENO))
        log_result("%s", path);
    fflush(stdout);
}

void announce_trace(const struct trace_file *file, uint64_t bytes)
{
    g_autofree char *size = format_size(bytes);
    g_autofree char *advice = how_to_open(trace_file_name(file));
    const bool is_kept = trace_file_directory(file) >= 0;

    if (isatty(STDERR_FILENO) && !trace_file_is_stdout(file))
        log_message("wrote %s (%s)%s%s", trace_file_name(file), size, is_kept ? "; " : "",
                    is_kept ? advice : "");
}

void announce_series(const struct trace_file *file, const char *last_name)
{
    if (!isatty(STDERR_FILENO) || !*last_name)
        return;
    g_autofree char *path = trace_file_sibling(file, last_name);
    g_autofree char *advice = how_to_open(path);

    log_message("the last file is %s; %s", path, advice);
}

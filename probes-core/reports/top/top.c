#include "reports/top/top.h"

#include "lib/clock.h"
#include "reports/coverage.h"
#include "reports/report_set.h"
#include "reports/table_listing.h"
#include "reports/top/screen.h"
#include "reports/top/thread_overview.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum {
    MAX_ROWS = 500,
    REFRESH_US = G_USEC_PER_SEC,
    /* Keys are looked at again after this much of a stream's backlog. */
    STEP_NS = 50000000,
};

struct top {
    ReportSet *set;
    struct thread_overview *overview;
    const struct recent_packets *recent;
    Screen *screen;
    GHashTable
        *used_tables; /* those that have had rows stay, so that the views keep their places */
    uint64_t shown_until;
};

static void add_view(struct picture *picture, const char *name, Listing *listing)
{
    listing_make_rows(listing);
    g_ptr_array_add(picture->names, (void *)name);
    g_ptr_array_add(picture->listings, listing);
}

static void add_report(struct top *top, struct picture *picture, struct report *report)
{
    for (guint i = 0; i < report->tables->len; i++) {
        struct table *table = report->tables->pdata[i];

        if (!table_is_empty(table))
            g_hash_table_add(top->used_tables, table);
        if (g_hash_table_contains(top->used_tables, table))
            add_view(picture, report->kind->name, table_listing(table));
        table_empty(table);
    }
    while (report->listings->len && reader_has_ended(report->analysis->reader))
        add_view(picture, report->kind->name, g_ptr_array_steal_index(report->listings, 0));
}

/* Shows what was read since the last time. */
static void show(struct top *top)
{
    Analysis *analysis = top->set->analysis;
    const uint64_t end = analysis_end(analysis);
    const uint64_t length = end - MIN(end, MAX(top->shown_until, analysis_start(analysis)));
    struct picture *picture = picture_new();
    g_autofree char *loss = describe_loss(analysis);

    scheduling_cut(analysis->scheduling, end);
    picture->heading =
        g_strdup_printf("probesd top  %s up to %.3f  lost %s", duration_cell(length).text,
                        (double)end / NS_PER_SECOND, loss);
    add_view(picture, "top", thread_overview_take(top->overview, length, MAX_ROWS));
    for (guint i = 0; i < top->set->reports->len; i++)
        add_report(top, picture, top->set->reports->pdata[i]);
    top->shown_until = end;
    screen_show(top->screen, picture);
}

static void save(const struct top *top)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *name = top->recent ? recent_packets_save(top->recent, &error) : NULL;
    g_autofree char *message = name ? g_strdup_printf("Saved the last seconds as %s", name) : NULL;

    screen_tell(top->screen, name    ? message
                             : error ? error->message
                                     : "This trace is already in a file");
}

/* Any signal that would end the process is taken here, so that the terminal is restored. */
static int take_signals(void)
{
    static const int left_alone[] = {SIGWINCH, SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGCHLD, SIGURG};
    sigset_t signals;

    sigfillset(&signals);
    for (size_t i = 0; i < G_N_ELEMENTS(left_alone); i++)
        sigdelset(&signals, left_alone[i]);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, SFD_CLOEXEC);
}

/* Returns whether to go on. */
static bool wait_and_obey(struct top *top, int signals, int stream, int timeout_ms)
{
    struct pollfd fds[] = {
        {signals, POLLIN, 0}, {screen_fd(top->screen), POLLIN, 0}, {stream, POLLIN, 0}};
    /* A new size of the terminal interrupts the wait. */
    const bool has_keys = poll(fds, G_N_ELEMENTS(fds), timeout_ms) < 0 || fds[1].revents;
    const enum screen_request request = has_keys ? screen_read_keys(top->screen) : SCREEN_NOTHING;

    if (request == SCREEN_SAVE)
        save(top);
    return request != SCREEN_QUIT && !fds[0].revents && !(fds[1].revents & (POLLHUP | POLLERR));
}

/* Returns whether the stream has ended before its first picture, as a file in a pipe does. */
static bool follow(struct top *top, int signals, GError **error)
{
    Analysis *analysis = top->set->analysis;
    gint64 due = g_get_monotonic_time() + REFRESH_US / 2;

    screen_show(top->screen, picture_new());
    for (;;) {
        const bool has_backlog =
            analysis_advance(analysis, reader_time(analysis->reader) + STEP_NS, error);
        const gint64 now = g_get_monotonic_time();

        if (*error || reader_has_ended(analysis->reader))
            return !*error && !top->shown_until;
        if (now >= due && analysis_end(analysis) > top->shown_until) {
            show(top);
            due = now + REFRESH_US - REFRESH_US / 20;
        }
        if (!wait_and_obey(top, signals, reader_fd(analysis->reader), has_backlog ? 0 : -1))
            return false;
    }
}

bool show_top(Reader *reader, struct filter *filter, enum grouping grouping,
              const struct recent_packets *recent, GError **error)
{
    g_autoptr(ReportSet) set = report_set_new(
        reader, filter, NULL, (struct table_options){.grouping = grouping, .row_limit = MAX_ROWS});
    g_autoptr(GHashTable) used_tables = g_hash_table_new(NULL, NULL);
    const int signals = take_signals();
    g_autoptr(Screen) screen = screen_open(error);
    struct top top = {set, thread_overview_new(set->analysis), recent, screen, used_tables, 0};

    if (screen && (!recent || follow(&top, signals, error)) && report_set_run(set, error)) {
        show(&top);
        while (wait_and_obey(&top, signals, -1, -1))
            continue;
    }
    thread_overview_free(top.overview);
    close(signals);
    return !*error;
}

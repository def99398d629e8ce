#include "lib/status_line.h"

#include <glib.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define ERASE_REST "\033[K"
#define ERASE_BELOW "\033[J"
#define SCROLL_ALL_ROWS "\033[r"
#define TO_LAST_ROW "\033[9999;1H"
/* Scrolls if the cursor is on the last row, and keeps its place in the text. */
#define VACATE_LAST_ROW "\033D\033[A"

enum {
    USUAL_COLUMNS = 80,
    FEWEST_ROWS = 3,
};

enum place {
    NOWHERE,
    AT_CURSOR,
    ON_LAST_ROW,
    ABANDONED, /* to a full-screen program, after which it may show again below the cursor */
};

static _Atomic enum place place;

/* One write, which the kernel keeps whole among other programs'. */
static bool put(const char *text)
{
    return write(STDERR_FILENO, text, strlen(text)) > 0;
}

bool status_line_is_possible(void)
{
    return isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

static bool is_in_background(void)
{
    const pid_t foreground = tcgetpgrp(STDERR_FILENO);

    return foreground > 0 && foreground != getpgrp();
}

/* It is not after Ctrl-S, or over a connection that hangs. */
static bool is_taking_output(void)
{
    return poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, 0) == 1;
}

/* Editors, pagers and the like read keys one by one, and draw on every row. */
static bool has_full_screen_program(void)
{
    struct termios modes;

    return tcgetattr(STDERR_FILENO, &modes) == 0 && !(modes.c_lflag & ICANON);
}

static void on_suspend(int signal_number)
{
    status_line_remove();
    raise(signal_number);
}

static void remove_before(int signal_number)
{
    const struct sigaction once = {.sa_handler = on_suspend,
                                   .sa_flags = (int)SA_RESETHAND | SA_RESTART};
    struct sigaction present;

    if (sigaction(signal_number, NULL, &present) == 0 && present.sa_handler == SIG_DFL)
        sigaction(signal_number, &once, NULL);
}

static void draw_in(enum place wanted, const char *sequence)
{
    remove_before(SIGTSTP);
    atomic_store(&place, wanted);
    put(sequence);
}

void status_line_draw(const char *text, bool terminal_is_shared)
{
    struct winsize size = {0};
    g_autofree char *sequence = NULL;

    if (is_in_background() || !is_taking_output())
        return;
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    /* A line that wrapped could not be drawn over. */
    const int width = (size.ws_col ? size.ws_col : USUAL_COLUMNS) - 1;

    if (!terminal_is_shared) {
        sequence = g_strdup_printf("\r%.*s" ERASE_REST, width, text);
        draw_in(AT_CURSOR, sequence);
    } else if (size.ws_row >= FEWEST_ROWS && !has_full_screen_program()) {
        /* All of it each time, since the window may have been resized or reset. */
        sequence =
            g_strdup_printf(SAVE_CURSOR SCROLL_ALL_ROWS RESTORE_CURSOR VACATE_LAST_ROW SAVE_CURSOR
                            "\033[1;%dr" TO_LAST_ROW "\033[m%.*s" ERASE_REST RESTORE_CURSOR,
                            size.ws_row - 1, width, text);
        draw_in(ON_LAST_ROW, sequence);
    } else if (atomic_load(&place) == ON_LAST_ROW) {
        atomic_store(&place, ABANDONED);
        put(SAVE_CURSOR SCROLL_ALL_ROWS RESTORE_CURSOR);
    }
}

void status_line_make_way(void)
{
    if (atomic_load(&place) == AT_CURSOR)
        status_line_remove();
}

void status_line_remove(void)
{
    const enum place was = atomic_exchange(&place, NOWHERE);

    if (was == AT_CURSOR)
        put("\r" ERASE_REST);
    else if (was == ON_LAST_ROW)
        put(SAVE_CURSOR SCROLL_ALL_ROWS TO_LAST_ROW ERASE_REST RESTORE_CURSOR);
    else if (was == ABANDONED)
        put(ERASE_BELOW);
}

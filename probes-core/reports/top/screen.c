#include "reports/top/screen.h"

#include "lib/error.h"

#include <locale.h>
#include <ncurses.h>

enum {
    ESCAPE = 27,
    DELETE = 127,
    ESCAPE_DELAY_MS = 25,
    LINES_ABOVE_ROWS = 3,
    AS_RANKED = -1,
};

static const char help[] = "Tab report  < > sort  r reverse  / filter  Space pause  s save  q quit";

struct screen_state {
    FILE *terminal;
    SCREEN *curses;
    struct picture *picture;
    char *chosen; /* the title of the listing that is shown */
    int sort_column;
    bool is_reversed;
    bool is_paused;
    bool is_typing;
    int first_row;
    GString *filter;
    char *message;
};

struct picture *picture_new(void)
{
    struct picture *picture = g_new0(struct picture, 1);

    picture->listings = g_ptr_array_new_with_free_func(listing_free);
    picture->names = g_ptr_array_new();
    return picture;
}

void picture_free(struct picture *picture)
{
    g_ptr_array_unref(picture->listings);
    g_ptr_array_unref(picture->names);
    g_free(picture->heading);
    g_free(picture);
}

Screen *screen_open(GError **error)
{
    FILE *terminal = fopen("/dev/tty", "r+e");

    setlocale(LC_CTYPE, "");
    SCREEN *curses = terminal ? newterm(NULL, terminal, terminal) : NULL;
    if (!curses) {
        fail(error, ENOTTY, "top needs a terminal%s; probesctl report prints the same tables",
             terminal ? " of a known type in $TERM" : "");
        if (terminal)
            fclose(terminal);
        return NULL;
    }
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, true);
    nodelay(stdscr, true);
    set_escdelay(ESCAPE_DELAY_MS);
    Screen *screen = g_new(Screen, 1);
    *screen = (Screen){.terminal = terminal,
                       .curses = curses,
                       .picture = picture_new(),
                       .sort_column = AS_RANKED,
                       .filter = g_string_new(NULL)};
    return screen;
}

void screen_close(Screen *screen)
{
    endwin();
    delscreen(screen->curses);
    fclose(screen->terminal);
    picture_free(screen->picture);
    g_free(screen->chosen);
    g_string_free(screen->filter, true);
    g_free(screen->message);
    g_free(screen);
}

int screen_fd(const Screen *screen)
{
    return fileno(screen->terminal);
}

static guint chosen_index(const Screen *screen)
{
    const GPtrArray *listings = screen->picture->listings;

    for (guint i = 0; i < listings->len; i++)
        if (g_strcmp0(((const Listing *)listings->pdata[i])->title, screen->chosen) == 0)
            return i;
    return 0;
}

struct row_order {
    const Listing *listing;
    const Screen *screen;
};

/* Numbers fall, and texts rise. */
static int compare_rows(const void *left, const void *right, void *data)
{
    const struct row_order *order = data;
    const int place = order->screen->sort_column;
    const guint indexes[] = {*(const guint *)left, *(const guint *)right};
    int result = indexes[0] < indexes[1] ? -1 : 1;

    if (place != AS_RANKED && (guint)place < order->listing->columns->len) {
        const struct column *column = &g_array_index(order->listing->columns, struct column, place);
        const json_t *values[2];

        for (size_t i = 0; i < 2; i++) {
            const json_t *row = json_array_get(order->listing->rows, indexes[i]);

            values[i] = column->key ? json_object_get(row, column->key) : row;
            values[i] = json_is_object(values[i]) ? json_object_get(values[i], "comm") : values[i];
        }
        result = column->unit >= UNIT_TEXT
                     ? g_strcmp0(json_string_value(values[0]), json_string_value(values[1]))
                     : (json_number_value(values[0]) < json_number_value(values[1])) -
                           (json_number_value(values[0]) > json_number_value(values[1]));
    }
    return order->screen->is_reversed ? -result : result;
}

/* Cut at the edge, so that it does not run on into the next line. */
static void draw_line(int line, const char *text, attr_t attributes)
{
    attr_set(attributes, 0, NULL);
    mvhline(line, 0, ' ' | attributes, COLS);
    mvaddnstr(line, 0, text, (int)text_size_within(text, (size_t)COLS));
}

static void draw_listing(Screen *screen, guint index)
{
    const Listing *listing = screen->picture->listings->pdata[index];
    g_autoptr(GPtrArray) lines = listing_lines(listing);
    g_autoptr(GArray) shown = g_array_new(false, false, sizeof(guint));
    const int room = MAX(LINES - LINES_ABOVE_ROWS - 1, 0);
    const bool is_sorted =
        screen->sort_column != AS_RANKED && (guint)screen->sort_column < listing->columns->len;
    g_autofree char *title = g_strdup_printf(
        "[%u/%u] %s: %s%s%s", index + 1, screen->picture->listings->len,
        (const char *)screen->picture->names->pdata[index], listing->title,
        is_sorted ? ", by " : "",
        is_sorted ? g_array_index(listing->columns, struct column, screen->sort_column).heading
                  : "");

    for (guint row = 0; row + 1 < lines->len; row++)
        if (strcasestr(lines->pdata[row + 1], screen->filter->str))
            g_array_append_val(shown, row);
    g_array_sort_with_data(shown, compare_rows, &(struct row_order){listing, screen});
    screen->first_row = CLAMP(screen->first_row, 0, MAX((int)shown->len - room, 0));
    draw_line(1, title, A_BOLD);
    draw_line(2, lines->pdata[0], A_REVERSE);
    for (int i = 0; i < room && screen->first_row + i < (int)shown->len; i++)
        draw_line(LINES_ABOVE_ROWS + i,
                  lines->pdata[1 + g_array_index(shown, guint, screen->first_row + i)], A_NORMAL);
}

static void draw(Screen *screen)
{
    g_autofree char *filter = escape_text(screen->filter->str);
    g_autofree char *heading =
        g_strdup_printf("%s%s%s%s", screen->is_paused ? "PAUSED  " : "",
                        screen->picture->heading ? screen->picture->heading : "Waiting for events",
                        *filter ? "  /" : "", filter);
    g_autofree char *prompt = g_strconcat("Filter: ", filter, NULL);

    erase();
    draw_line(0, heading, A_NORMAL);
    if (screen->picture->listings->len)
        draw_listing(screen, chosen_index(screen));
    draw_line(LINES - 1,
              screen->is_typing ? prompt
              : screen->message ? screen->message
                                : help,
              A_REVERSE);
    refresh();
}

void screen_show(Screen *screen, struct picture *picture)
{
    if (screen->is_paused) {
        picture_free(picture);
        return;
    }
    picture_free(screen->picture);
    screen->picture = picture;
    draw(screen);
}

void screen_tell(Screen *screen, const char *message)
{
    g_free(screen->message);
    screen->message = escape_text(message);
    draw(screen);
}

static void type_filter(Screen *screen, int key)
{
    screen->is_typing = key != '\n' && key != KEY_ENTER && key != ESCAPE;
    if (key == ESCAPE)
        g_string_truncate(screen->filter, 0);
    else if (key == KEY_BACKSPACE || key == DELETE || key == '\b')
        g_string_truncate(screen->filter, screen->filter->len - (screen->filter->len > 0));
    else if (key >= ' ' && key <= UCHAR_MAX)
        g_string_append_c(screen->filter, (char)key);
}

static void change_listing(Screen *screen, int step)
{
    const GPtrArray *listings = screen->picture->listings;

    if (!listings->len)
        return;
    const Listing *next =
        listings
            ->pdata[(guint)((int)(chosen_index(screen) + listings->len) + step) % listings->len];
    g_free(screen->chosen);
    screen->chosen = g_strdup(next->title);
    screen->sort_column = AS_RANKED;
    screen->is_reversed = false;
    screen->first_row = 0;
}

static void change_sort(Screen *screen, int step)
{
    const GPtrArray *listings = screen->picture->listings;

    if (!listings->len)
        return;
    const int count = (int)((const Listing *)listings->pdata[chosen_index(screen)])->columns->len;
    screen->sort_column = (MAX(screen->sort_column, 0) + step + count) % count;
}

static enum screen_request press(Screen *screen, int key)
{
    if (key == '\t' || key == KEY_RIGHT || key == KEY_BTAB || key == KEY_LEFT)
        change_listing(screen, key == '\t' || key == KEY_RIGHT ? 1 : -1);
    else if (key == '<' || key == '>')
        change_sort(screen, key == '>' ? 1 : -1);
    else if (key == KEY_DOWN || key == KEY_UP)
        screen->first_row += key == KEY_DOWN ? 1 : -1;
    else if (key == KEY_NPAGE || key == KEY_PPAGE)
        screen->first_row += (key == KEY_NPAGE ? 1 : -1) * (LINES - LINES_ABOVE_ROWS - 1);
    else if (key == '/' || key == ESCAPE)
        g_string_truncate(screen->filter, 0);
    screen->is_typing = key == '/';
    screen->is_reversed ^= key == 'r';
    screen->is_paused ^= key == ' ' || key == 'p';
    return key == 'q' ? SCREEN_QUIT : key == 's' ? SCREEN_SAVE : SCREEN_NOTHING;
}

enum screen_request screen_read_keys(Screen *screen)
{
    enum screen_request request = SCREEN_NOTHING;

    for (int key; request == SCREEN_NOTHING && (key = getch()) != ERR;) {
        if (key == KEY_RESIZE)
            continue;
        g_clear_pointer(&screen->message, g_free);
        if (screen->is_typing)
            type_filter(screen, key);
        else
            request = press(screen, key);
    }
    draw(screen);
    return request;
}

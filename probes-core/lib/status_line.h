/* One line on standard error's terminal that is drawn again and again. */
#ifndef PROBESD_LIB_STATUS_LINE_H
#define PROBESD_LIB_STATUS_LINE_H

#include <stdbool.h>

/* Whether standard error is a terminal that can have one. */
bool status_line_is_possible(void);
/* `text` is ASCII. Where other programs may write to the terminal, the line takes its bottom row,
 * and their output scrolls above that. Never waits, and draws nothing for a background job. */
void status_line_draw(const char *text, bool terminal_is_shared);
/* Before this process prints a line. The next draw brings it back. */
void status_line_make_way(void);
/* Leaves the terminal as it was found. Safe in a signal handler. */
void status_line_remove(void);

#endif

/* The terminal's side of top: what is drawn, and what the keys do. */
#ifndef PROBESD_REPORTS_TOP_SCREEN_H
#define PROBESD_REPORTS_TOP_SCREEN_H

#include "reports/listing.h"

/* What was found in some time. */
struct picture {
    GPtrArray *listings;
    GPtrArray *names; /* of each listing's report */
    char *heading;
};

struct picture *picture_new(void);
void picture_free(struct picture *picture);

enum screen_request {
    SCREEN_NOTHING,
    SCREEN_SAVE,
    SCREEN_QUIT,
};

typedef struct screen_state Screen;

/* On the controlling terminal, since standard input may be the trace. */
Screen *screen_open(GError **error);
/* Restores the terminal. */
void screen_close(Screen *screen);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Screen, screen_close)

int screen_fd(const Screen *screen);
/* Takes the picture. While the screen is paused, it is dropped. */
void screen_show(Screen *screen, struct picture *picture);
/* In the last line, until the next key. */
void screen_tell(Screen *screen, const char *message);
/* Acts on the keys that were pressed, and on a new size. */
enum screen_request screen_read_keys(Screen *screen);

#endif

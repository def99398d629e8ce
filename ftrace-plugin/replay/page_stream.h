/* The pages of one run in turn, however they are stored, in memory that does not grow with it. */
#ifndef PROBESD_FTRACE_REPLAY_PAGE_STREAM_H
#define PROBESD_FTRACE_REPLAY_PAGE_STREAM_H

#include "replay/recording.h"

#include <stdatomic.h>

/* What cannot be read comes as a page that is damaged, and a loss after the last page as one that
 * is empty. `page.lost_count` has been reconciled with the kernel's statistics. */
struct streamed_page {
    struct page page;
    bool is_count_known;
};

typedef struct page_stream PageStream;

/* `open_streams` is how many streams the thread has open. The stream ends early once
 * `is_cancelled`, which may be NULL. */
PageStream *page_stream_new(const struct recording *recording, const struct page_run *run,
                            guint open_streams, const atomic_bool *is_cancelled);
void page_stream_free(PageStream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PageStream, page_stream_free)

/* The page lasts until the next call. Returns false at the end. */
bool page_stream_next(PageStream *stream, struct streamed_page *next);
/* The errno of a failed read, which ended the stream; or 0. */
int page_stream_error(const PageStream *stream);

#endif

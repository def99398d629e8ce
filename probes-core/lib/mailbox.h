/* Calls posted from any thread and run, in order, on the event loop. */
#ifndef PROBESD_LIB_MAILBOX_H
#define PROBESD_LIB_MAILBOX_H

#include <glib.h>

struct mailbox;

typedef void mail_fn(void *target, const void *message, size_t size);

struct mailbox *mailbox_new(GError **error);
/* Drops what is undelivered. Not for use within a delivery. */
void mailbox_free(struct mailbox *mailbox);
/* Copies `message`, to an address that is aligned for any type. */
void mailbox_post(struct mailbox *mailbox, mail_fn *deliver, void *target, const void *message,
                  size_t size);
/* On the event loop: delivers what is waiting now. */
void mailbox_deliver(struct mailbox *mailbox);

#endif

#include "lib/mailbox.h"

#include "lib/error.h"

#include <errno.h>
#include <glib-unix.h>
#include <pthread.h>
#include <stdalign.h>
#include <sys/eventfd.h>

struct mail {
    mail_fn *deliver;
    void *target;
    size_t size;
    alignas(max_align_t) unsigned char message[];
};

struct mailbox {
    pthread_mutex_t lock;
    GPtrArray *waiting;
    int wake_fd;
    guint watch;
};

void mailbox_deliver(struct mailbox *mailbox)
{
    eventfd_t wakes;

    eventfd_read(mailbox->wake_fd, &wakes);
    pthread_mutex_lock(&mailbox->lock);
    g_autoptr(GPtrArray) batch = mailbox->waiting;
    mailbox->waiting = g_ptr_array_new_with_free_func(g_free);
    pthread_mutex_unlock(&mailbox->lock);

    for (guint i = 0; i < batch->len; i++) {
        const struct mail *mail = batch->pdata[i];

        mail->deliver(mail->target, mail->message, mail->size);
    }
}

static gboolean on_mail(int fd G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED, void *mailbox)
{
    mailbox_deliver(mailbox);
    return G_SOURCE_CONTINUE;
}

struct mailbox *mailbox_new(GError **error)
{
    const int wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

    if (wake_fd < 0) {
        fail(error, EIO, "cannot make an event descriptor: %s", g_strerror(errno));
        return NULL;
    }
    struct mailbox *mailbox = g_new0(struct mailbox, 1);
    pthread_mutex_init(&mailbox->lock, NULL);
    mailbox->waiting = g_ptr_array_new_with_free_func(g_free);
    mailbox->wake_fd = wake_fd;
    mailbox->watch = g_unix_fd_add(wake_fd, G_IO_IN, on_mail, mailbox);
    return mailbox;
}

void mailbox_free(struct mailbox *mailbox)
{
    g_source_remove(mailbox->watch);
    close(mailbox->wake_fd);
    g_ptr_array_unref(mailbox->waiting);
    pthread_mutex_destroy(&mailbox->lock);
    g_free(mailbox);
}

void mailbox_post(struct mailbox *mailbox, mail_fn *deliver, void *target, const void *message,
                  size_t size)
{
    struct mail *mail = g_malloc(sizeof *mail + size);

    *mail = (struct mail){.deliver = deliver, .target = target, .size = size};
    if (size)
        memcpy(mail->message, message, size);
    pthread_mutex_lock(&mailbox->lock);
    g_ptr_array_add(mailbox->waiting, mail);
    if (mailbox->waiting->len == 1)
        eventfd_write(mailbox->wake_fd, 1);
    pthread_mutex_unlock(&mailbox->lock);
}

#include "host/topics.h"

#include "host/source.h"

/* Subscriptions are fixed before any source starts, so any thread may read them afterwards. */
void topic_subscribe(struct probesd_source *public, const char *topic, probesd_topic_fn *callback)
{
    struct source *source = source_of(public);

    if (source->session->phase != SESSION_PREPARING) {
        probesd_fail(public, 0, "it subscribed to \"%s\" after setup", topic);
        return;
    }
    const struct subscription subscription = {source, g_strdup(topic), callback};
    g_array_append_val(source->session->subscriptions, subscription);
    source->is_observer = true;
}

static struct subscription *next_subscription(struct probesd_source *publisher, const char *topic,
                                              guint *index)
{
    const GArray *all = source_of(publisher)->session->subscriptions;

    while (*index < all->len) {
        struct subscription *subscription = &g_array_index(all, struct subscription, (*index)++);

        if (strcmp(subscription->topic, topic) == 0)
            return subscription;
    }
    return NULL;
}

bool topic_has_subscribers(struct probesd_source *source, const char *topic)
{
    return next_subscription(source, topic, &(guint){0}) != NULL;
}

static void deliver(void *target, const void *message, size_t size)
{
    const struct subscription *subscription = target;
    struct source *source = subscription->source;

    if (source->phase != SOURCE_RUNNING)
        return;
    const uint64_t entered = source_enter(source);
    subscription->callback(&source->public, source->state, message, size);
    source_leave(source, entered, "topic");
}

void topic_publish(struct probesd_source *source, const char *topic, const void *message,
                   size_t size)
{
    guint index = 0;

    for (struct subscription *subscription;
         (subscription = next_subscription(source, topic, &index));)
        mailbox_post(source_of(source)->session->mailbox, deliver, subscription, message, size);
}

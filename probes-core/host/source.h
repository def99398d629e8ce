/* One plugin at work for one session. */
#ifndef PROBESD_HOST_SOURCE_H
#define PROBESD_HOST_SOURCE_H

#include "host/session_state.h"

enum source_phase {
    SOURCE_NEW,
    SOURCE_RUNNING,
    SOURCE_STOPPING,
    SOURCE_DESTROYED,
};

struct subscription {
    struct source *source;
    char *topic;
    probesd_topic_fn *callback;
};

struct probesd_watch {
    struct source *source;
    guint id; /* 0 once cancelled */
    probesd_watch_fn *callback;
    void *data;
};

struct source {
    struct probesd_source public;
    struct session *session;
    const struct probesd_plugin *plugin;
    void *state;
    enum source_phase phase;
    GPtrArray *writers;
    GPtrArray *watches;
    struct track_set *tracks;
    struct probesd_watch *sampler;
    uint32_t buffer;
    bool is_replay;
    bool is_observer;        /* it is flushed and stopped after the others */
    bool has_stopped;        /* and said so in time */
    uint64_t awaited_ticket; /* or 0 */
    _Atomic(char *) failure; /* a reason that the user has not yet been told */
};

static inline struct source *source_of(struct probesd_source *public)
{
    return (struct source *)public;
}

struct source *source_new(struct session *session, const struct source_config *config);
/* Ends the plugin's part, in any phase. What it wrote is committed. */
void source_destroy(struct source *source);
void source_free(struct source *source);

bool source_check(struct source *source, GError **error);
bool source_setup(struct source *source, GError **error);
bool source_start(struct source *source, GError **error);
/* These two set awaited_ticket if the plugin will finish later, and return false if it failed. */
bool source_flush(struct source *source, uint64_t ticket);
bool source_stop(struct source *source, uint64_t ticket);
void source_clear_state(struct source *source);
bool source_act(struct source *source, const char *action, const char *argument, GError **error);

/* The awaited ticket has been acknowledged. */
void source_note_answer(struct source *source);
/* Every call into the plugin goes between these two. */
uint64_t source_enter(const struct source *source);
void source_leave(const struct source *source, uint64_t entered, const char *name);

struct writer *source_new_writer(struct source *source);
/* How many it has recorded; see probesd_host.count_events. */
uint64_t source_events(const struct source *source);
/* Adds the packets that its writers have dropped since the last call to the session's losses. */
void source_count_losses(struct source *source);
/* Tells the user the reason that the plugin gave, if there is one to tell. */
void source_report_failure(struct source *source);

#endif

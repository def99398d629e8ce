/* Reads a trace of ours or of Perfetto's in the order of time, from a file or from a stream.
 *
 * A file is read twice: first for its facts and for where each CPU's events lie, and then to merge
 * them. A stream is kept in memory until the writer marks it as complete up to some time. One that
 * has no marks is kept to its end, or until it fills STREAM_WINDOW. */
#ifndef PROBESD_READER_READER_H
#define PROBESD_READER_READER_H

#include "reader/fields.h"
#include "reader/trace_facts.h"

typedef struct reader Reader;

/* "-" is standard input. For a stream, this waits for the first mark. */
Reader *reader_open(const char *path, GError **error);

struct reader_input {
    const char *name; /* for messages */
    int fd;           /* it stays the caller's */
    struct wire
        bytes; /* if present, the trace is here and not in `fd`; it must outlive the reader */
    /* May be NULL. Is shown each packet that is not a compressed one, in the order of writing, and
     * returns false for one that it finds to be broken. */
    bool (*on_packet)(void *data, struct wire packet);
    void *data;
};

Reader *reader_open_input(const struct reader_input *input, GError **error);
void reader_free(Reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reader, reader_free)

const char *reader_name(const Reader *reader);
const struct trace_facts *reader_facts(const Reader *reader);

/* Is asked once for each type, before its first event. The events of a type that is not wanted are
 * passed over before they are merged. */
typedef bool type_filter_fn(void *data, const struct trace_event_type *type);
/* Before the first record only. Without it, all are wanted. */
void reader_filter_types(Reader *reader, type_filter_fn *wants, void *data);

/* The record lasts until the next call. Returns NULL at the end, and when it sets `error`. */
const struct trace_record *reader_next(Reader *reader, GError **error);
/* Never waits for a stream: it also returns NULL when no record is ready. Then, unless
 * reader_has_ended, poll reader_fd for input and ask again. */
const struct trace_record *reader_try_next(Reader *reader, GError **error);
bool reader_has_ended(const Reader *reader);
int reader_fd(const Reader *reader);

/* The time that it has reached. After a NULL this counts the events that were not wanted, and the
 * marks of a stream that goes on. */
uint64_t reader_time(const Reader *reader);
/* All fields of the latest record's event. If they are broken, it counts that and returns NULL. */
struct field_list *reader_decode(Reader *reader);

/* Of what has been read so far. */
struct reading_status {
    uint64_t size; /* of the whole packets */
    uint64_t packet_count;
    bool is_cut;     /* it ends in the middle of a packet */
    bool is_damaged; /* what follows `size` is no packet */
    uint64_t unreadable_packets;
    uint64_t unreadable_events;
    uint64_t sdk_events; /* track events in the form of Perfetto's SDK, which are left out */
    uint64_t misordered_records; /* earlier than the one before */
    bool has_filled_window;      /* a stream without marks was too long to be ordered as a whole */
};

const struct reading_status *reader_status(const Reader *reader);

#endif

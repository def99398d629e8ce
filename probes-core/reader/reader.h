/* Reads a trace of ours or of Perfetto's in the order of time, from a file or from a stream.
 *
 * A file is read twice: first for its facts and for where each CPU's events lie, and then to merge
 * them. A stream is kept in memory until the writer marks it as complete up to some time. One that
 * has no marks is ordered within a window of STREAM_WINDOW bytes. */
#ifndef PROBESD_READER_READER_H
#define PROBESD_READER_READER_H

#include "reader/fields.h"
#include "reader/reading.h"
#include "reader/trace_facts.h"

typedef struct reader Reader;

/* "-" is standard input. For a stream, this waits for the first mark. */
Reader *reader_open(const char *path, GError **error);

Reader *reader_open_input(const struct reader_input *input, GError **error);
void reader_free(Reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reader, reader_free)

const char *reader_name(const Reader *reader);
const struct trace_facts *reader_facts(const Reader *reader);

/* Before the first record only. `wants` is asked once for each type, before its first event. The
 * events of a type that is not wanted are passed over before they are merged. */
void reader_filter_types(Reader *reader, type_filter_fn *wants, void *data);

/* Once, for a user who will read to the end. A file is then merged on a second thread, which also
 * calls `wants`, but only while reader_next waits. Until that has returned NULL, ask for neither
 * the time, the status nor whether it has ended. */
void reader_read_ahead(Reader *reader);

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

const struct reading_status *reader_status(const Reader *reader);

#endif

/* The old names, for the old thread model and summary. It goes with them. */
#ifndef PROBESD_READER_RAW_EVENT_H
#define PROBESD_READER_RAW_EVENT_H

#include "lib/cpus.h"
#include "reader/reader.h"

#define raw_event kernel_event
#define layout trace_event_type
#define first_sample first_time
#define last_sample started_at
#define FRAMES_ENDED 0

struct survey {
    struct trace_facts facts;
    uint64_t all_cpus_from;
    struct {
        int ending;
    } scan;
};

typedef Reader OrderedReader;

static inline const struct survey *ordered_reader_survey(const Reader *reader)
{
    static struct survey survey;

    survey = (struct survey){*reader_facts(reader),
                             reader_facts(reader)->all_cpus_from,
                             {reader_status(reader)->is_cut}};
    survey.facts.started_at = MIN(survey.facts.started_at, survey.facts.first_time);
    return &survey;
}

static inline const struct trace_record *ordered_reader_next(Reader *reader, GError **error)
{
    const struct trace_record *record;

    do
        record = reader_next(reader, error);
    while (record && (record->kind == RECORD_GAP_START || record->kind > RECORD_POINT));
    return record;
}

#endif

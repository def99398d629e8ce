/* What a CPU's reader does next, as a pure function of what just happened.
 *
 *   WAIT --data--> STREAM --drained--> WAIT
 *   WAIT or STREAM --request--> FLUSH --> ACKNOWLEDGE --> WAIT or EXIT
 */
#ifndef PROBESD_FTRACE_READERS_FLUSH_MACHINE_H
#define PROBESD_FTRACE_READERS_FLUSH_MACHINE_H

enum reader_state {
    READER_WAIT,
    READER_STREAM,      /* takes batches while they come full, and gives way to a request */
    READER_FLUSH,       /* takes everything up to the time of the request */
    READER_ACKNOWLEDGE, /* commits, and answers the requests */
    READER_EXIT,
    READER_STATE_COUNT,
};

enum reader_event {
    SAW_DATA,    /* the buffer reached its watermark */
    SAW_REQUEST, /* for a flush or a stop, or the drain period is over */
    TOOK_ALL,    /* a full batch: there may be more */
    TOOK_SOME,
    TOOK_NOTHING,
    PASSED_WAKE_TIME, /* took a page that began after the reader woke */
    ANSWERED,
    ANSWERED_STOP,
    READER_EVENT_COUNT,
};

enum reader_state reader_next_state(enum reader_state state, enum reader_event event);

#endif

/* What a CPU's reader does next, as a pure function of what just happened.
 *
 * splice() moves whole pages cheaply but never the page that is being written; read() takes that
 * one too, and leaves it partly read. The kernel does not say when it has moved past a partly read
 * page, and before Linux 6.0.3 splice refuses everything behind one. Hence the states:
 *
 *   WAIT --data--> STREAM --drained--> WAIT        (request, from any of these four) --> FLUSH
 *   WAIT_UNALIGNED --data--> REALIGN --whole page--> STREAM
 *   FLUSH <--> CATCH_UP;  either --> ACKNOWLEDGE --> WAIT_UNALIGNED or EXIT
 */
#ifndef PROBESD_FTRACE_FLUSH_MACHINE_H
#define PROBESD_FTRACE_FLUSH_MACHINE_H

enum reader_state {
    READER_WAIT,
    READER_STREAM,      /* splices batches */
    READER_FLUSH,       /* reads, up to the time of the request */
    READER_CATCH_UP,    /* splices the backlog of a flush */
    READER_ACKNOWLEDGE, /* commits, and answers the requests */
    READER_WAIT_UNALIGNED,
    READER_REALIGN, /* reads until pages come whole */
    READER_EXIT,
    READER_STATE_COUNT,
};

enum reader_event {
    SAW_DATA,    /* the buffer reached its watermark */
    SAW_REQUEST, /* for a flush or a stop, or the drain period is over */
    TOOK_ALL,    /* a full batch or a whole page: there may be more */
    TOOK_SOME,
    TOOK_NOTHING,
    PASSED_HORIZON, /* took a page that began after the reader woke */
    ANSWERED,
    ANSWERED_STOP,
    READER_EVENT_COUNT,
};

enum reader_state reader_next_state(enum reader_state state, enum reader_event event);

#endif

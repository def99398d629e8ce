#include "readers/flush_machine.h"

enum reader_state reader_next_state(enum reader_state state, enum reader_event event)
{
    switch (state) {
    case READER_WAIT:
        return event == SAW_REQUEST ? READER_FLUSH : READER_STREAM;
    case READER_STREAM:
        return event == SAW_REQUEST ? READER_FLUSH
               : event == TOOK_ALL  ? READER_STREAM
                                    : READER_WAIT;
    case READER_FLUSH:
        /* A short batch proves nothing, since a race with the writer can end it. Only an empty
         * buffer, or a page from after the request, ends a flush. */
        return event == PASSED_WAKE_TIME || event == TOOK_NOTHING ? READER_ACKNOWLEDGE
                                                                  : READER_FLUSH;
    case READER_ACKNOWLEDGE:
        return event == ANSWERED_STOP ? READER_EXIT : READER_WAIT;
    default:
        return READER_EXIT;
    }
}

#include "readers/flush_machine.h"

static enum reader_state after_stream(enum reader_event event)
{
    if (event == TOOK_ALL)
        return READER_STREAM;
    /* Nothing at all may be an old kernel's refusal, which only a read clears. */
    return event == TOOK_NOTHING ? READER_REALIGN : READER_WAIT;
}

static enum reader_state after_realign(enum reader_event event)
{
    if (event == TOOK_ALL)
        return READER_STREAM;
    return event == TOOK_SOME ? READER_REALIGN : READER_WAIT_UNALIGNED;
}

/* A short page proves nothing, since the next record may have been too large for it. Only an empty
 * buffer as read() sees it, or a page from after the request, ends a flush. */
static enum reader_state during_flush(enum reader_state state, enum reader_event event)
{
    if (event == PASSED_HORIZON || (event == TOOK_NOTHING && state == READER_FLUSH))
        return READER_ACKNOWLEDGE;
    return event == TOOK_ALL ? READER_CATCH_UP : READER_FLUSH;
}

enum reader_state reader_next_state(enum reader_state state, enum reader_event event)
{
    switch (state) {
    case READER_WAIT:
        return event == SAW_REQUEST ? READER_FLUSH : READER_STREAM;
    case READER_STREAM:
        return event == SAW_REQUEST ? READER_FLUSH : after_stream(event);
    case READER_WAIT_UNALIGNED:
        return event == SAW_REQUEST ? READER_FLUSH : READER_REALIGN;
    case READER_REALIGN:
        return event == SAW_REQUEST ? READER_FLUSH : after_realign(event);
    case READER_FLUSH:
    case READER_CATCH_UP:
        return during_flush(state, event);
    case READER_ACKNOWLEDGE:
        return event == ANSWERED_STOP ? READER_EXIT : READER_WAIT_UNALIGNED;
    default:
        return READER_EXIT;
    }
}

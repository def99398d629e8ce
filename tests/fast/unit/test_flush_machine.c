#include "readers/flush_machine.h"
#include "support/test.h"

/* Every event that each state can see. */
static const struct {
    enum reader_state from;
    enum reader_event event;
    enum reader_state to;
} transitions[] = {
    {READER_WAIT, SAW_DATA, READER_STREAM},
    {READER_WAIT, SAW_REQUEST, READER_FLUSH},
    {READER_STREAM, SAW_REQUEST, READER_FLUSH},
    {READER_STREAM, TOOK_ALL, READER_STREAM},
    {READER_STREAM, TOOK_SOME, READER_WAIT},
    {READER_STREAM, TOOK_NOTHING, READER_WAIT},
    {READER_STREAM, PASSED_WAKE_TIME, READER_WAIT},
    {READER_FLUSH, TOOK_ALL, READER_FLUSH},
    {READER_FLUSH, TOOK_SOME, READER_FLUSH},
    {READER_FLUSH, TOOK_NOTHING, READER_ACKNOWLEDGE},
    {READER_FLUSH, PASSED_WAKE_TIME, READER_ACKNOWLEDGE},
    {READER_ACKNOWLEDGE, ANSWERED, READER_WAIT},
    {READER_ACKNOWLEDGE, ANSWERED_STOP, READER_EXIT},
};

START_TEST(follows_the_table)
{
    ck_assert_int_eq(reader_next_state(transitions[_i].from, transitions[_i].event),
                     transitions[_i].to);
}
END_TEST

START_TEST(exits_only_after_answering_a_stop)
{
    for (enum reader_state state = 0; state < READER_STATE_COUNT; state++)
        for (enum reader_event event = 0; event < READER_EVENT_COUNT; event++)
            ck_assert_int_eq(reader_next_state(state, event) == READER_EXIT,
                             state == READER_EXIT ||
                                 (state == READER_ACKNOWLEDGE && event == ANSWERED_STOP));
}
END_TEST

enum {
    EVENTS_PER_PAGE = 100,
    PAGES_PER_BATCH = 8,
    WATERMARK = 4 * EVENTS_PER_PAGE,
    STEPS = 100000,
};

/* A ring buffer as counts of events. An event's time is its number. */
struct model {
    bool is_racy; /* so that batches end early */
    uint64_t written;
    uint64_t taken;
    uint64_t streamed;

    enum reader_state state;
    uint64_t wake_time;
    bool has_request;
    uint64_t written_before_request;
    uint64_t flushes;
};

static uint64_t start_of_page(uint64_t event)
{
    return event - event % EVENTS_PER_PAGE;
}

static enum reader_event take(struct model *model, uint64_t end, uint64_t full)
{
    const uint64_t count = end - MIN(end, model->taken);

    if (!count)
        return TOOK_NOTHING;
    const uint64_t time_of_last_page = MAX(start_of_page(end - 1), model->taken) + 1;
    model->taken = end;
    return time_of_last_page > model->wake_time ? PASSED_WAKE_TIME
           : count >= full                      ? TOOK_ALL
                                                : TOOK_SOME;
}

static enum reader_event model_read(struct model *model)
{
    const uint64_t before = model->taken;
    const uint64_t start = start_of_page(before);
    const uint64_t batch_end = start + (uint64_t)PAGES_PER_BATCH * EVENTS_PER_PAGE;
    const uint64_t end = model->is_racy ? batch_end - EVENTS_PER_PAGE : batch_end;
    const enum reader_event event = take(model, MIN(model->written, end), batch_end - before);

    model->streamed += model->state == READER_STREAM ? model->taken - before : 0;
    return event;
}

static void acknowledge(struct model *model)
{
    if (model->taken < model->written_before_request)
        ck_abort_msg("a flush was acknowledged before all its events were taken");
    model->has_request = false;
    model->flushes++;
}

static void step(struct model *model)
{
    const enum reader_state state = model->state;
    const bool is_waiting = state == READER_WAIT;
    const bool is_flushing = state == READER_FLUSH;
    enum reader_event event = ANSWERED;

    if (state == READER_ACKNOWLEDGE)
        acknowledge(model);
    else if (model->has_request && !is_flushing)
        event = SAW_REQUEST;
    else if (is_waiting && model->written - model->taken < WATERMARK)
        return;
    else if (is_waiting)
        event = SAW_DATA;
    else
        event = model_read(model);
    if (event == SAW_DATA || event == SAW_REQUEST)
        model->wake_time = model->written;
    model->state = reader_next_state(state, event);
}

static void request_flush(struct model *model)
{
    if (!model->has_request)
        model->written_before_request = model->written;
    model->has_request = true;
}

/* The loop's index picks whether reads race, and how busy the kernel is. */
START_TEST(flushes_cover_all_that_came_before)
{
    static const gint32 busiest_steps[] = {1, 10, EVENTS_PER_PAGE};
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);
    struct model model = {.is_racy = _i % 2};
    uint64_t longest_backlog = 0;

    for (int i = 0; i < STEPS; i++) {
        model.written += (uint64_t)g_rand_int_range(random, 0, busiest_steps[_i / 2] + 1);
        if (g_rand_int_range(random, 0, 200) == 0)
            request_flush(&model);
        step(&model);
        longest_backlog = MAX(longest_backlog, model.written - model.taken);
    }
    ck_assert_uint_gt(model.flushes, STEPS / 400);
    ck_assert_uint_lt(longest_backlog, (uint64_t)4 * WATERMARK);
}
END_TEST

START_TEST(a_flush_ends_though_the_writer_is_faster)
{
    struct model model = {.is_racy = _i, .written = 20 * EVENTS_PER_PAGE + 17};

    request_flush(&model);
    for (int i = 0; i < 20 && !model.flushes; i++) {
        step(&model);
        model.written += (uint64_t)2 * PAGES_PER_BATCH * EVENTS_PER_PAGE;
    }
    ck_assert_uint_eq(model.flushes, 1);
}
END_TEST

/* Wherever in a page the flush left off. */
START_TEST(returns_to_streaming_after_a_flush)
{
    for (uint64_t left_off = 1; left_off <= EVENTS_PER_PAGE; left_off++) {
        struct model model = {.is_racy = _i, .written = left_off};

        request_flush(&model);
        for (int i = 0; i < 1000; i++) {
            model.written += model.flushes ? 30 : 0;
            step(&model);
        }
        ck_assert_uint_eq(model.flushes, 1);
        ck_assert_uint_gt(model.streamed, model.written / 10 * 9);
    }
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "flush machine");

    ADD_TABLE_TEST(tests, follows_the_table, transitions);
    tcase_add_test(tests, exits_only_after_answering_a_stop);
    tcase_add_loop_test(tests, flushes_cover_all_that_came_before, 0, 6);
    tcase_add_loop_test(tests, a_flush_ends_though_the_writer_is_faster, 0, 2);
    tcase_add_loop_test(tests, returns_to_streaming_after_a_flush, 0, 2);
}

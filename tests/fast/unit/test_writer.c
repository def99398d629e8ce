#include "output/writer.h"
#include "support/test.h"

#include <pthread.h>

enum {
    SEQUENCE = 7,
    TIMESTAMP_FIELD = 8,
    FILLER_FIELD = 900,
    FAR_TOO_MANY = 1000,
};

static struct chunk_pool *pool;
static FILE *output;

static void begin(void)
{
    pool = chunk_pool_new();
    output = fopen("trace", "wbe");
}

static void finish(void)
{
    fclose(output);
    chunk_pool_free(pool);
}

static bool write_packet(struct writer *writer, uint64_t number, size_t filler_size)
{
    static const uint8_t filler[PROBESD_MAX_PACKET_SIZE];

    writer_begin_packet(&writer->public, filler_size + 32);
    probesd_put_uint(&writer->public, TIMESTAMP_FIELD, number);
    probesd_put_bytes(&writer->public, FILLER_FIELD, filler, filler_size);
    return writer_end_packet(&writer->public);
}

static bool write_chunk_sized_packet(struct writer *writer, uint64_t number)
{
    return write_packet(writer, number, PROBESD_MAX_PACKET_SIZE - 32);
}

/* Returns how many packets it took. */
static uint64_t exhaust_pool(struct writer *writer)
{
    uint64_t count = 0;

    while (count < FAR_TOO_MANY && write_chunk_sized_packet(writer, count))
        count++;
    ck_assert_uint_gt(count, 0);
    ck_assert_uint_lt(count, FAR_TOO_MANY);
    return count;
}

static void drain(void)
{
    while (chunk_pool_status(pool).released < chunk_pool_status(pool).submitted) {
        struct chunk *chunk = chunk_pool_next(pool);

        fwrite(chunk->bytes, 1, chunk->size, output);
        chunk_pool_note_progress(pool);
        chunk_pool_release(pool, chunk);
    }
}

static Trace *load(void)
{
    drain();
    fflush(output);
    return trace_load("trace");
}

static const Pftrace__Packet *packet_at(const Trace *trace, uint64_t index)
{
    ck_assert_uint_lt(index, trace->packets->len);
    return trace->packets->pdata[index];
}

static struct writer *nonblocking_writer(void)
{
    struct writer *writer = writer_new(pool, NULL, SEQUENCE);

    writer_set_timeout(&writer->public, 0);
    return writer;
}

START_TEST(packets_stay_whole_and_in_order_across_chunks)
{
    enum {
        COUNT = 1000
    };
    struct writer *writer = nonblocking_writer();

    /* Nothing drains it before the end. */
    chunk_pool_widen(pool);
    chunk_pool_widen(pool);
    for (uint64_t i = 0; i < COUNT; i++)
        ck_assert(write_packet(writer, i, i * 37 % 2000));
    writer_free(writer);
    g_autoptr(Trace) trace = load();
    ck_assert_uint_gt(chunk_pool_status(pool).submitted, 2);
    ck_assert_uint_eq(trace->packets->len, COUNT);
    for (uint64_t i = 0; i < COUNT; i++) {
        ck_assert_uint_eq(packet_at(trace, i)->timestamp, i);
        ck_assert_uint_eq(packet_at(trace, i)->sequence_id, SEQUENCE);
        ck_assert_uint_eq(packet_at(trace, i)->sequence_flags, i == 0);
    }
}
END_TEST

START_TEST(a_full_pool_loses_packets_and_marks_the_gap)
{
    struct writer *writer = nonblocking_writer();
    const uint64_t kept = exhaust_pool(writer);
    const uint32_t epoch = writer->public.epoch;

    ck_assert(chunk_pool_status(pool).is_exhausted);
    ck_assert(!write_packet(writer, 0, 1));
    ck_assert_uint_eq(atomic_load(&writer->lost_packets[WRITER_NO_CHUNK]), 2);
    drain();
    ck_assert(write_packet(writer, 500, 1));
    ck_assert(write_packet(writer, 501, 1));
    ck_assert_uint_ne(writer->public.epoch, epoch);
    writer_free(writer);
    g_autoptr(Trace) trace = load();
    ck_assert_uint_eq(trace->packets->len, kept + 2);
    ck_assert_uint_eq(packet_at(trace, kept)->timestamp, 500);
    ck_assert(packet_at(trace, kept)->previous_packet_dropped);
    ck_assert(packet_at(trace, kept)->sequence_flags);
    ck_assert(!packet_at(trace, kept + 1)->previous_packet_dropped);
}
END_TEST

START_TEST(the_event_loop_has_a_bounded_reserve)
{
    struct writer *reader = nonblocking_writer();
    struct writer *loop = writer_new(pool, NULL, SEQUENCE + 1);

    writer_make_urgent(loop);
    exhaust_pool(reader);
    exhaust_pool(loop);
    ck_assert(!write_packet(reader, 0, 1));
    writer_free(reader);
    writer_free(loop);
}
END_TEST

START_TEST(a_packet_that_outgrows_its_room_costs_only_itself)
{
    struct writer *writer = nonblocking_writer();

    ck_assert(write_packet(writer, 1, 1));
    ck_assert(writer_begin_packet(&writer->public, 16));
    uint8_t *nested = probesd_begin_nested(&writer->public, FILLER_FIELD);
    for (size_t i = 0; i < CHUNK_CAPACITY; i++)
        probesd_put_uint(&writer->public, 1, i);
    probesd_end_nested(&writer->public, nested);
    ck_assert(!writer_end_packet(&writer->public));
    ck_assert(!writer_begin_packet(&writer->public, PROBESD_MAX_PACKET_SIZE + 1));
    ck_assert(!writer_end_packet(&writer->public));
    ck_assert_uint_eq(atomic_load(&writer->lost_packets[WRITER_SPOILT]), 1);
    ck_assert_uint_eq(atomic_load(&writer->lost_packets[WRITER_OVERSIZED]), 1);
    ck_assert_uint_eq(atomic_load(&writer->lost_packets[WRITER_NO_CHUNK]), 0);
    ck_assert(write_packet(writer, 2, 1));
    writer_free(writer);
    g_autoptr(Trace) trace = load();
    ck_assert_uint_eq(trace->packets->len, 2);
    ck_assert_uint_eq(packet_at(trace, 1)->timestamp, 2);
    ck_assert(packet_at(trace, 1)->previous_packet_dropped);
}
END_TEST

START_TEST(an_abandoned_packet_leaves_nothing)
{
    struct writer *writer = nonblocking_writer();

    ck_assert(writer_begin_packet(&writer->public, 16));
    probesd_put_uint(&writer->public, TIMESTAMP_FIELD, 1);
    ck_assert(write_packet(writer, 2, 1));
    writer_free(writer);
    g_autoptr(Trace) trace = load();
    ck_assert_uint_eq(trace->packets->len, 1);
    ck_assert_uint_eq(packet_at(trace, 0)->timestamp, 2);
    ck_assert(packet_at(trace, 0)->sequence_flags);
}
END_TEST

static void *write_one_more(void *writer)
{
    return write_chunk_sized_packet(writer, 0) ? writer : NULL;
}

/* By room in the first round, and by being closed in the second. */
START_TEST(a_waiting_writer_is_woken)
{
    struct writer *writer = nonblocking_writer();
    pthread_t thread;
    void *has_written;

    exhaust_pool(writer);
    const uint64_t waits = chunk_pool_status(pool).waits;
    writer_set_timeout(&writer->public, NO_TIMEOUT);
    ck_assert_int_eq(pthread_create(&thread, NULL, write_one_more, writer), 0);
    while (chunk_pool_status(pool).waits == waits)
        g_thread_yield();
    if (_i == 0)
        drain();
    else
        writer_set_closed(writer, true);
    pthread_join(thread, &has_written);
    ck_assert_int_eq(has_written != NULL, _i == 0);
    writer_free(writer);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "writers");

    tcase_add_checked_fixture(tests, begin, finish);
    tcase_add_test(tests, packets_stay_whole_and_in_order_across_chunks);
    tcase_add_test(tests, a_full_pool_loses_packets_and_marks_the_gap);
    tcase_add_test(tests, the_event_loop_has_a_bounded_reserve);
    tcase_add_test(tests, a_packet_that_outgrows_its_room_costs_only_itself);
    tcase_add_test(tests, an_abandoned_packet_leaves_nothing);
    tcase_add_loop_test(tests, a_waiting_writer_is_woken, 0, 2);
}

/* Switches and wakings, which have an encoding of their own. */
#include "support/differential.h"
#include "support/fake_snapshot.h"

static void record_switch(FakeSnapshot *snapshot, int32_t previous, int32_t previous_prio,
                          int32_t next, int32_t next_prio)
{
    g_autofree char *previous_name = g_strdup_printf("thread %d", previous);
    g_autofree char *next_name = g_strdup_printf("thread %d", next);

    snapshot->pid = previous;
    fake_record(
        snapshot, "sched/sched_switch",
        FIELDS(STRING("char prev_comm[16]", 16, previous_name),
               SIGNED("pid_t prev_pid", 4, previous), SIGNED("int prev_prio", 4, previous_prio),
               SIGNED("long prev_state", snapshot->long_size, next % 17 ? 1 << next % 17 : 0),
               STRING("char next_comm[16]", 16, next_name), SIGNED("pid_t next_pid", 4, next),
               SIGNED("int next_prio", 4, next_prio)));
    snapshot->pid = next;
}

static void record_waking(FakeSnapshot *snapshot, int32_t pid, int32_t prio)
{
    fake_record(snapshot, "sched/sched_waking",
                FIELDS(STRING("char comm[16]", 16, "all sixteen used"), SIGNED("pid_t pid", 4, pid),
                       SIGNED("int prio", 4, prio), SIGNED("int target_cpu", 4, pid % 600)));
}

static size_t count_compact(const Trace *trace)
{
    size_t count = 0;

    FOR_EACH_EVENT (event, trace, NULL)
        count += event->form == TRACE_FORM_COMPACT;
    return count;
}

START_TEST(columns_are_the_default_and_can_be_turned_off)
{
    g_autoptr(FakeSnapshot) snapshot = fake_snapshot_new(4096, 8);

    record_switch(snapshot, 1, 120, 2, 100);
    record_waking(snapshot, 3, 120);
    record_switch(snapshot, 2, 100, 3, 120);
    g_autoptr(Trace) compact = fake_replay(snapshot, "");
    g_autoptr(Trace) plain = fake_replay(snapshot, "'compact_sched': {'enabled': false}");

    ck_assert_uint_eq(count_compact(compact), 2);
    ck_assert_int_eq(trace_nth(compact, "sched_waking", 0)->pid, 2);
    ck_assert_str_eq(event_text(trace_nth(compact, "sched_switch", 1), "prev_comm"), "thread 2");
    ck_assert_uint_eq(plain->events->len, 3);
    ck_assert_uint_eq(count_compact(plain), 0);
}
END_TEST

/* Perfetto would drop compact ones. */
START_TEST(wakings_without_switches_are_whole)
{
    g_autoptr(FakeSnapshot) snapshot = fake_snapshot_new(4096, 8);

    record_waking(snapshot, 3, 120);
    g_autoptr(Trace) trace = fake_replay(snapshot, "");
    ck_assert_int_eq(trace_nth(trace, "sched_waking", 0)->form, TRACE_FORM_TYPED);
}
END_TEST

static const struct {
    uint32_t long_size;
    bool has_long_header;
    gint32 oddity_period; /* one event in so many contradicts what a reader would infer */
} kernels[] = {{8, false, 50}, {4, false, 50}, {8, true, 50}, {8, false, 2}};

START_TEST(a_long_schedule_with_gaps_is_kept_exactly)
{
    enum {
        EVENTS = 30000
    };
    g_autoptr(FakeSnapshot) snapshot = fake_snapshot_new(4096, kernels[_i].long_size);
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);
    int32_t running = 0;
    int32_t prio = 120;

    snapshot->has_long_header = kernels[_i].has_long_header;
    for (int i = 0; i < EVENTS; i++) {
        const bool is_odd = g_rand_int_range(random, 0, kernels[_i].oddity_period) == 0;
        const int32_t other = g_rand_int_range(random, 0, 700) * 4099;
        const int32_t other_prio = g_rand_int_range(random, -1, 140);
        const gint32 kind = g_rand_int_range(random, 0, 8);

        snapshot->pid = is_odd ? other + 1 : running;
        if (kind == 0) {
            fake_marker(snapshot, "between");
        } else if (kind < 4) {
            record_waking(snapshot, other, other_prio);
        } else {
            record_switch(snapshot, is_odd && kind < 6 ? other + 1 : running, prio - is_odd, other,
                          other_prio);
            running = other;
            prio = other_prio;
        }
    }
    fake_snapshot_save(snapshot);
    ck_assert_uint_eq(assert_replay_matches_libtraceevent(SNAPSHOT), EVENTS);
}
END_TEST

/* Such as a filter leaves, so that some gap falls on the last row of a bundle. */
START_TEST(a_gap_before_every_switch)
{
    enum {
        EVENTS = 10000
    };
    g_autoptr(FakeSnapshot) snapshot = fake_snapshot_new(4096, 8);

    for (int32_t i = 0; i < EVENTS; i++)
        record_switch(snapshot, 1, 120, 2 + i % 5, 120);
    fake_snapshot_save(snapshot);
    ck_assert_uint_eq(assert_replay_matches_libtraceevent(SNAPSHOT), EVENTS);
}
END_TEST

START_TEST(a_switch_after_a_loss_names_its_own_thread)
{
    g_autoptr(FakeSnapshot) snapshot = fake_snapshot_new(4096, 8);

    record_switch(snapshot, 1, 120, 2, 120);
    fake_ring_turn_page(fake_ring_of(snapshot), snapshot->time);
    record_waking(snapshot, 9, 120);
    record_switch(snapshot, 2, 120, 3, 120);
    record_switch(snapshot, 3, 120, 4, 120);
    fake_ring_flag_loss(fake_ring_of(snapshot), 5);
    fake_snapshot_save(snapshot);
    ck_assert_uint_eq(assert_replay_matches_libtraceevent(SNAPSHOT), 4);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "scheduling");

    tcase_add_test(tests, columns_are_the_default_and_can_be_turned_off);
    tcase_add_test(tests, wakings_without_switches_are_whole);
    ADD_TABLE_TEST(tests, a_long_schedule_with_gaps_is_kept_exactly, kernels);
    tcase_add_test(tests, a_gap_before_every_switch);
    tcase_add_test(tests, a_switch_after_a_loss_names_its_own_thread);
}

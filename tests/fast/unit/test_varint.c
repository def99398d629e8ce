#include "lib/varint.h"
#include "support/test.h"

#include <inttypes.h>
#include <probesd/writer.h>

static void compare(uint64_t value, enum instructions instructions)
{
    uint8_t wanted[PROBESD_MAX_VARINT_SIZE];
    uint8_t usual[PROBESD_MAX_VARINT_SIZE];
    uint8_t small[PROBESD_MAX_VARINT_SIZE];
    const ptrdiff_t size = probesd_encode_varint(wanted, value) - wanted;

    if (put_varint(usual, value, instructions) - usual != size ||
        put_likely_small(small, value, instructions) - small != size ||
        memcmp(usual, wanted, (size_t)size) != 0 || memcmp(small, wanted, (size_t)size) != 0)
        ck_abort_msg("%#" PRIx64 " is encoded wrongly", value);
}

START_TEST(the_plain_encoder_follows_protobuf)
{
    uint8_t bytes[PROBESD_MAX_VARINT_SIZE];

    ck_assert_int_eq(probesd_encode_varint(bytes, 0) - bytes, 1);
    ck_assert_int_eq(bytes[0], 0);
    ck_assert_int_eq(probesd_encode_varint(bytes, 150) - bytes, 2);
    ck_assert_mem_eq(bytes, "\x96\x01", 2);
    ck_assert_int_eq(probesd_encode_varint(bytes, UINT64_MAX) - bytes, 10);
    ck_assert_mem_eq(bytes, "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", 10);
    probesd_encode_nested_length(bytes, 150);
    ck_assert_mem_eq(bytes, "\x96\x81\x80\x00", 4);
}
END_TEST

START_TEST(fast_encoders_agree_around_each_power_of_two)
{
    for (unsigned bit = 0; bit < 64; bit++)
        for (uint64_t offset = 0; offset < 5; offset++) {
            compare((UINT64_C(1) << bit) + offset - 2, (enum instructions)_i);
            compare(~(UINT64_C(1) << bit) + offset - 2, (enum instructions)_i);
        }
}
END_TEST

START_TEST(the_two_byte_encoder_pads_small_values)
{
    for (uint64_t value = 0; value < 1 << 15; value++) {
        uint8_t wanted[PROBESD_MAX_VARINT_SIZE] = {0};
        uint8_t actual[PROBESD_MAX_VARINT_SIZE];
        const ptrdiff_t least = probesd_encode_varint(wanted, value) - wanted;
        const ptrdiff_t size = put_likely_two_bytes(actual, value, (enum instructions)_i) - actual;

        wanted[0] |= 0x80;
        if (size != MAX(least, 2) || memcmp(actual, wanted, (size_t)size) != 0)
            ck_abort_msg("%#" PRIx64 " is encoded wrongly", value);
    }
}
END_TEST

START_TEST(fast_encoders_agree_on_random_values)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (unsigned i = 0; i < 200000; i++) {
        const uint64_t high = g_rand_int(random);

        compare((high << 32 | g_rand_int(random)) >> i % 64, (enum instructions)_i);
    }
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "varints");
    const int kinds = (int)best_instructions() + 1;

    if (best_instructions() != WITH_BMI2)
        say_skipped("the BMI2 encoder needs a processor with a fast PDEP");
    tcase_add_test(tests, the_plain_encoder_follows_protobuf);
    tcase_add_loop_test(tests, fast_encoders_agree_around_each_power_of_two, 0, kinds);
    tcase_add_loop_test(tests, the_two_byte_encoder_pads_small_values, 0, kinds);
    tcase_add_loop_test(tests, fast_encoders_agree_on_random_values, 0, kinds);
}

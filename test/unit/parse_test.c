#include "unit.h"

#include <math.h>

#include "base/parse.h"

#define NANOSECONDS 1000000000LL

TEST(booleans_take_gos_spellings_only)
{
    bool value = false;
    assert_true(parse_bool("T", &value) && value);
    assert_true(parse_bool("False", &value) && !value);
    assert_true(parse_bool("1", &value) && value);
    assert_false(parse_bool("tRUE", &value) || parse_bool("yes", &value) || parse_bool("", &value));
}

TEST(integers_are_decimal_and_fit_32_bits)
{
    static const char *const bad[] = {"",
                                      "-",
                                      "+",
                                      " 1",
                                      "1 ",
                                      "1.0",
                                      "0x1",
                                      "1_0",
                                      "2147483648",
                                      "-2147483649",
                                      "99999999999999999999999"};
    int32_t value;
    assert_true(parse_int32("+010", &value) && value == 10);
    assert_true(parse_int32("2147483647", &value) && value == INT32_MAX);
    assert_true(parse_int32("-2147483648", &value) && value == INT32_MIN);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        if (parse_int32(bad[i], &value))
            fail_msg("accepted \"%s\"", bad[i]);
}

TEST(floats_follow_go_but_for_nan)
{
    static const struct {
        const char *text;
        double want;
    } good[] = {{"1.5", 1.5},  {"-.5", -0.5},    {"5.", 5},     {"1e3", 1000},      {"1_000", 1000},
                {"0x1p4", 16}, {"0x_1_0P0", 16}, {"1e-999", 0}, {"+Inf", INFINITY}, {"-infinity", -INFINITY}};
    static const char *const bad[] = {"",      ".",    "NaN",  "-nan", "infi", " 1",   "1 ",   "1,5",  "1e",
                                      "1e999", "0x10", "0xp1", "_1",   "1_",   "1__0", "1_.0", "1e_1", "--1"};
    double value;
    for (size_t i = 0; i < COUNT_OF(good); i++)
        if (!parse_float(good[i].text, &value) || value != good[i].want)
            fail_msg("misread \"%s\"", good[i].text);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        if (parse_float(bad[i], &value))
            fail_msg("accepted \"%s\"", bad[i]);
}

TEST(durations_follow_go)
{
    static const struct {
        const char *text;
        int64_t want;
    } good[] = {{"0", 0},
                {"-0", 0},
                {"1m30s", 90 * NANOSECONDS},
                {"1.5m", 90 * NANOSECONDS},
                {".5s", NANOSECONDS / 2},
                {"5.s", 5 * NANOSECONDS},
                {"-1h", -3600 * NANOSECONDS},
                {"1us1\u00b5s1\u03bcs1ns", 3001},
                {"0.1h", 360 * NANOSECONDS},
                {"1.00000000000000000000000000001s", NANOSECONDS},
                {"2562047h47m16.854775807s", INT64_MAX}};
    static const char *const bad[] = {"",     "-",      "1",     "00",       "s",
                                      ".s",   "1d",     "1M",    "1s ",      "1s1",
                                      "1e3s", "1.2.3s", "1m-1s", "2562048h", "2562047h47m16.854775808s"};
    int64_t value;
    for (size_t i = 0; i < COUNT_OF(good); i++)
        if (!parse_duration(good[i].text, &value) || value != good[i].want)
            fail_msg("misread \"%s\"", good[i].text);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        if (parse_duration(bad[i], &value))
            fail_msg("accepted \"%s\"", bad[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(booleans_take_gos_spellings_only),
        cmocka_unit_test(integers_are_decimal_and_fit_32_bits),
        cmocka_unit_test(floats_follow_go_but_for_nan),
        cmocka_unit_test(durations_follow_go),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

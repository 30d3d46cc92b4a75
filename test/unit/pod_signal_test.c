/* One pod's pages, a second apart, for a signal with a target of 900. */
#include "unit.h"

#include <math.h>

#include "stats/pod_signal.h"

#define TARGET 900

static struct pod_signal signal_;
static double now;

static int begin(UNUSED void **state)
{
    pod_signal_clear(&signal_);
    signal_ = (struct pod_signal){.target = TARGET};
    now = 1000;
    return 0;
}

static double gauge(double value)
{
    return pod_signal_gauge(
        &signal_, &(struct selection){.values = &(struct series_value){1, value}, .count = 1}, ++now);
}

static double counter(double value)
{
    struct selection found = {.values = xcalloc(1, sizeof *found.values), .count = 1};

    found.values[0].value = value;
    double rate = pod_signal_rate(&signal_, &found, ++now);
    selection_clear(&found);
    return rate;
}

TEST(one_odd_page_is_no_burst)
{
    static const double errors[] = {-20, -1e6, 1e9};

    for (size_t i = 0; i < COUNT_OF(errors); i++) {
        begin(NULL);
        assert_true(isnan(counter(1e6)));
        for (int second = 1; second < 60; second++) {
            double rate = counter(1e6 + 10 * second + (second == 20 ? errors[i] : 0));

            if (errors[i] > 0 && second >= 20 && second < 35 ? !(rate <= TARGET) : rate != 10)
                fail_msg("an error of %g gave %g at second %d", errors[i], rate, second);
        }
        assert_false(pod_signal_keeps_falling(&signal_));
    }
    begin(NULL);
    assert_true(isnan(gauge(1)) && gauge(1) == 1 && gauge(1e9) == TARGET && gauge(1) == 1);
}

TEST(a_real_burst_shows_within_seconds)
{
    assert_true(isnan(gauge(1)) && gauge(1) == 1 && gauge(50000) == TARGET && gauge(50000) == 4 * TARGET);
    assert_true(gauge(50000) == 16 * TARGET && gauge(50000) == 50000 && gauge(50000) == 50000);
}

TEST(a_counter_that_grows_in_lumps_loses_little)
{
    double total = 0, sum = 0;

    for (int second = 0; second < 400; second++) {
        double rate = counter(total += second % 10 == 0 ? 10 * TARGET : 0);

        sum += second >= 100 ? rate : 0;
    }
    assert_in_range(lround(sum / 300), 0.85 * TARGET, TARGET);
}

TEST(a_restart_keeps_the_rate_until_the_new_one_is_known)
{
    counter(5e6);
    assert_true(counter(5e6 + 100) == 100);
    for (int second = 0; second < 30; second++) {
        double rate = counter(300 * second);

        assert_true(rate == 300 || (rate == 100 && second < 15));
    }
    assert_false(pod_signal_keeps_falling(&signal_));
}

TEST(a_shared_counter_that_lags_keeps_its_rate_and_is_named)
{
    for (int second = 0; second < 100; second++) {
        double rate = counter(1e6 + 2000 * (second - (second % 4 == 3 && second > 5 ? 2 : 0)));

        assert_true(second < 3 || rate == 2000);
    }
    assert_true(pod_signal_keeps_falling(&signal_));
    for (int second = 100; second < 170; second++)
        counter(1e6 + 2000 * second);
    assert_false(pod_signal_keeps_falling(&signal_));
}

TEST(workers_with_counters_of_their_own_have_no_rate)
{
    unsigned short seed[3] = {1, 2, 3};

    for (int workers = 2; workers <= 16; workers *= 2) {
        double sum = 0;

        begin(NULL);
        for (int second = 0; second < 3600; second++) {
            double rate = counter(1e6 * floor(1 + erand48(seed) * workers) + second);

            sum += isnan(rate) ? 0 : rate;
            assert_true(second < 30 || (isnan(rate) && pod_signal_keeps_falling(&signal_)));
        }
        assert_true(sum < 20 * TARGET);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(one_odd_page_is_no_burst, begin),
        cmocka_unit_test_setup(a_real_burst_shows_within_seconds, begin),
        cmocka_unit_test_setup(a_counter_that_grows_in_lumps_loses_little, begin),
        cmocka_unit_test_setup(a_restart_keeps_the_rate_until_the_new_one_is_known, begin),
        cmocka_unit_test_setup(a_shared_counter_that_lags_keeps_its_rate_and_is_named, begin),
        cmocka_unit_test_setup_teardown(workers_with_counters_of_their_own_have_no_rate, begin, begin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* From reports and scrapes to samples. */
#include "unit.h"

#include "load/meter.h"
#include "load/window.h"

#define LOAD(concurrency) request_load(concurrency, 0)
#define assert_load(got, want) assert_float_equal(got, want, 1e-6)

static double read_at(struct meter *meter, int64_t second)
{
    struct load load;

    meter_read(meter, second, &load);
    return load.of[SIGNAL_CONCURRENCY];
}

TEST(activators_add_up_and_a_repeat_does_not)
{
    struct meter meter = {0};

    meter_report(&meter, 10, 1, LOAD(5));
    meter_report(&meter, 10, 1, LOAD(5));
    meter_report(&meter, 10, 2, LOAD(2));
    assert_load(read_at(&meter, 10), 7);
    meter_free(&meter);
}

TEST(a_late_report_leaves_no_gap_and_silence_ends_in_zero)
{
    struct meter meter = {0};

    meter_report(&meter, 10, 1, LOAD(5));
    assert_load(read_at(&meter, 13), 5);
    assert_load(read_at(&meter, 14), 0);
    meter_free(&meter);
}

TEST(a_first_request_adds_to_the_batch_that_leaves_it_out)
{
    struct meter meter = {0};

    meter_report(&meter, 10, 1, request_load(1, 1));
    meter_report(&meter, 10, 1, request_load(1, 1));
    assert_load(read_at(&meter, 10), 1);
    meter_report(&meter, 10, 1, request_load(3, 3));
    assert_load(read_at(&meter, 10), 4);
    meter_free(&meter);
}

TEST(proxied_load_counts_once_and_survives_a_silent_activator)
{
    struct meter meter = {0};

    meter_report(&meter, 10, 1, LOAD(8));
    for (int64_t second = 10; second < 20; second++) {
        meter_scrape(&meter, second, LOAD(10), LOAD(8));
        assert_load(read_at(&meter, second), 10);
    }
    assert_load(read_at(&meter, 60), 10);
    meter_forget_pods(&meter);
    assert_load(read_at(&meter, 60), 0);
    meter_free(&meter);
}

TEST(load_that_leaves_the_activator_counts_until_the_pods_say_more)
{
    struct meter meter = {0};

    meter_report(&meter, 10, 1, LOAD(8));
    meter_scrape(&meter, 10, LOAD(8), LOAD(8));
    meter.activator_leaving = true;
    meter_report(&meter, 11, 1, LOAD(0));
    assert_load(read_at(&meter, 11), 8);
    meter_free(&meter);
}

TEST(a_window_keeps_its_samples_when_it_is_resized)
{
    struct window window = {0};

    window_resize(&window, 4);
    for (int64_t second = 1; second <= 6; second++)
        window_set(&window, second, (double)second);
    window_resize(&window, 60);
    assert_load(window_average(&window, 6, AVERAGE_LINEAR), 4.5);
    window_resize(&window, 2);
    assert_load(window_average(&window, 6, AVERAGE_LINEAR), 5.5);
    assert_load(window_average(&window, 7, AVERAGE_LINEAR), 6);
    assert_true(window_is_empty(&window, 8));
    window_free(&window);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(activators_add_up_and_a_repeat_does_not),
        cmocka_unit_test(a_late_report_leaves_no_gap_and_silence_ends_in_zero),
        cmocka_unit_test(a_first_request_adds_to_the_batch_that_leaves_it_out),
        cmocka_unit_test(proxied_load_counts_once_and_survives_a_silent_activator),
        cmocka_unit_test(load_that_leaves_the_activator_counts_until_the_pods_say_more),
        cmocka_unit_test(a_window_keeps_its_samples_when_it_is_resized),

    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

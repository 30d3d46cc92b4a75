/* Requests, pods and waits, on cases worked out by hand and against a plain model of the same queue. */
#include "unit.h"

#include <math.h>

#include "seeded.h"
#include "sim/playback.h"
#include "sim/waits.h"

enum { MOST_REQUESTS = 4, MOST_SECONDS = 8 };

/* The pods start with `ready`, and are scaled to each of `replicas` after that second. */
static const struct row {
    const char *name;
    struct playback_options options;
    struct trace_request requests[MOST_REQUESTS];
    int32_t replicas[MOST_SECONDS];
    const char *waits, *concurrency, *draining;
} ROWS[] = {
    {"requests take a slot in order of arrival",
     {1, 1, 0},
     {{0, 2}, {0.5, 1}, {1, 0.5}},
     {1, 1, 1, 1},
     "0 1500 2000",
     "1.5 3 2 0.5",
     "0 0 0 0"},
    {"a pod has as many slots as its containerConcurrency",
     {1, 2, 0},
     {{0, 2}, {0, 1}, {0, 1}},
     {1, 1},
     "0 0 1000",
     "3 2",
     "0 0"},
    {"without a limit, one pod takes all", {1, 0, 0}, {{0, 1}, {0, 1}, {0, 1}}, {1}, "0 0 0", "3", "0"},
    {"a slot is free at the instant of its answer", {1, 1, 0}, {{0, 1}, {1, 1}}, {1, 1}, "0 0", "1 1", "0 0"},
    {"a first pod starts at the arrival",
     {0, 0, 2 * SECOND},
     {{0.25, 1}, {1, 1}},
     {1, 1, 1, 1},
     "2000 1250",
     "0.75 2 2 0.5",
     "0 0 0 0"},
    {"other pods start at the end of the second",
     {1, 1, 1500},
     {{0, 4}, {0.25, 1}},
     {2, 2, 2, 2},
     "0 2250",
     "1.75 2 2 1.5",
     "0 0 0 0"},
    {"a pod that leaves finishes its request and takes no other",
     {2, 1, 0},
     {{0, 2.5}, {0, 2.5}, {1, 1}, {1, 1}},
     {1, 1, 1, 1, 1},
     "0 0 1500 2500",
     "2 4 3 1.5 0.5",
     "0 1 0 0 0"},
    {"an idle pod leaves before a busy one", {2, 1, 0}, {{0, 2.5}}, {1, 1, 1}, "0", "1 1 0.5", "0 0 0"},
    {"the least busy pod leaves",
     {2, 4, 0},
     {{0, 3.5}, {0, 1.5}, {0, 3.5}},
     {1, 1, 1, 1},
     "0 0 0",
     "3 2.5 2 1",
     "0 0 0 0"},
    {"a starting pod leaves before a ready one",
     {1, 1, 2 * SECOND},
     {{0, 4}, {0, 1}},
     {2, 1, 1, 1, 1},
     "0 4000",
     "2 2 2 2 1",
     "0 0 0 0 0"},
};

static void put_number(struct buf *out, double number)
{
    buf_printf(out, "%s%g", out->length > 0 ? " " : "", number);
}

static void expect(const char *name, struct buf *got, const char *wanted)
{
    if (!streq(buf_text(got), wanted))
        fail_msg("%s: got \"%s\", wanted \"%s\"", name, buf_text(got), wanted);
    buf_free(got);
}

TEST(requests_wait_as_worked_out_by_hand)
{
    for (size_t i = 0; i < COUNT_OF(ROWS); i++) {
        struct row row = ROWS[i];
        struct trace trace = {.count = 1, .requests = row.requests};
        struct buf waited = {0}, concurrency = {0}, draining = {0};
        struct playback playback;
        msec waits[MOST_REQUESTS];

        while (trace.request_count < MOST_REQUESTS && row.requests[trace.request_count].duration > 0)
            trace.request_count++;
        playback_init(&playback, &trace, row.options, waits);
        for (size_t second = 0; second < MOST_SECONDS && !playback_is_over(&playback); second++) {
            put_number(&concurrency, playback_advance(&playback).concurrency);
            put_number(&draining, request_queue_draining_pods(playback.queue, INFINITY));
            playback_scale(&playback, row.replicas[second]);
        }
        for (size_t request = 0; request < trace.request_count; request++)
            put_number(&waited, (double)waits[request]);
        expect(row.name, &waited, row.waits);
        expect(row.name, &concurrency, row.concurrency);
        expect(row.name, &draining, row.draining);
        playback_free(&playback);
    }
}

enum { RANDOM_REQUESTS = 500, MOST_SLOTS = 16 };

static void draw_requests(struct trace_request requests[RANDOM_REQUESTS], struct dice *dice)
{
    double arrival = 0;

    for (size_t i = 0; i < RANDOM_REQUESTS; i++) {
        arrival += roll(dice, 4) / 8.0;
        requests[i] = (struct trace_request){arrival, roll(dice, 24) / 8.0};
    }
}

/* With fixed pods, each request simply takes the slot that is free first. */
static double wait_for_slot(double free_at[], int32_t slots, struct trace_request request)
{
    int32_t first = 0;

    for (int32_t slot = 1; slot < slots; slot++)
        first = free_at[slot] < free_at[first] ? slot : first;

    double begin = fmax(request.arrival, free_at[first]);

    free_at[first] = begin + request.duration;
    return begin - request.arrival;
}

TEST(fixed_pods_are_one_queue_before_all_of_their_slots)
{
    for (uint64_t seed = 0; seed < 50; seed++) {
        struct dice dice = {seed};
        struct trace_request requests[RANDOM_REQUESTS];
        struct trace trace = {.requests = requests, .request_count = RANDOM_REQUESTS};
        int32_t pods = 1 + roll(&dice, 4), slots = 1 + roll(&dice, 4);
        double free_at[MOST_SLOTS] = {0}, in_flight = 0;
        msec waits[RANDOM_REQUESTS];

        draw_requests(requests, &dice);

        struct request_queue *queue = request_queue_new(&trace, slots, waits);

        request_queue_set_pods(queue, pods);
        request_queue_advance(queue, 1e4);
        for (size_t i = 0; i < RANDOM_REQUESTS; i++) {
            double wait = wait_for_slot(free_at, pods * slots, requests[i]);

            assert_int_equal(waits[i], llround(wait * SECOND));
            in_flight += wait + requests[i].duration;
        }
        assert_true(request_queue_take_report(queue).request_seconds == in_flight);
        request_queue_free(queue);
    }
}

TEST(however_the_pods_change_each_request_is_reported_for_its_wait_and_its_duration)
{
    for (uint64_t seed = 0; seed < 50; seed++) {
        struct dice dice = {seed};
        struct trace_request requests[RANDOM_REQUESTS];
        struct trace trace = {.count = 1, .requests = requests, .request_count = RANDOM_REQUESTS};
        struct playback_options options = {roll(&dice, 3), roll(&dice, 4), roll(&dice, 12) * SECOND / 4};
        double reported = 0, arrivals = 0, in_flight = 0;
        struct playback playback;
        msec waits[RANDOM_REQUESTS];

        draw_requests(requests, &dice);
        playback_init(&playback, &trace, options, waits);
        while (!playback_is_over(&playback)) {
            struct trace_second second = playback_advance(&playback);

            reported += second.concurrency;
            arrivals += second.rps;
            playback_scale(&playback, roll(&dice, 8));
        }
        for (size_t i = 0; i < RANDOM_REQUESTS; i++)
            in_flight += in_seconds(waits[i]) + requests[i].duration;
        assert_true(arrivals == RANDOM_REQUESTS && reported == in_flight);
        assert_int_equal(request_queue_draining_pods(playback.queue, INFINITY), 0);
        playback_free(&playback);
    }
}

TEST(percentiles_are_waits_that_occurred)
{
    msec each[200];

    for (size_t i = 0; i < COUNT_OF(each); i++)
        each[i] = (msec)(i * 7 % COUNT_OF(each) + 1) * 10; /* 10 ms to 2 s, shuffled */

    struct waits waits = waits_summarize(each, COUNT_OF(each));

    assert_int_equal(waits.p50, 1000);
    assert_int_equal(waits.p99, 1980);
    assert_int_equal(waits.longest, 2000);
    assert_true(waits.over_one_second == 0.5);

    waits = waits_summarize((msec[]){0, 5000, 0}, 3);
    assert_true(waits.p50 == 0 && waits.p99 == 5000);
    assert_true(waits_summarize(each, 0).over_one_second == 0);
}

TEST(a_few_late_requests_are_not_shown_as_none)
{
    assert_string_equal(format_share(0).text, "0%");
    assert_string_equal(format_share(1e-6).text, "<0.01%");
    assert_string_equal(format_share(0.0104).text, "1.04%");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(requests_wait_as_worked_out_by_hand),
        cmocka_unit_test(fixed_pods_are_one_queue_before_all_of_their_slots),
        cmocka_unit_test(however_the_pods_change_each_request_is_reported_for_its_wait_and_its_duration),
        cmocka_unit_test(percentiles_are_waits_that_occurred),
        cmocka_unit_test(a_few_late_requests_are_not_shown_as_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* What must make no difference to a replay: skipping its idle seconds, and the time at which it starts. */
#include "sim/replay.h"

#include "check/manifests.h"
#include "trace/trace_file.h"
#include "unit.h"

static const char *const CHOICES[][5] = {
    {"containerConcurrency=1", "containerConcurrency=4", "containerConcurrency=300"},
    {"window=6s", "window=31s", "window=5m"},
    {"panic-window-percentage=2", "panic-window-percentage=50"},
    {"metric=rps", "metricAggregationAlgorithm=weightedExponential"},
    {"min-scale=1", "min-scale=3", "initial-scale=5", "activation-scale=4"},
    {"scale-down-delay=1s", "scale-down-delay=15s", "scale-down-delay=7m"},
    {"scale-to-zero-pod-retention-period=3m", "keep-warm=20m", "spare-scale=2"},
    {"scale-down-step=1/45s", "scale-down-step=25%/7s", "max-scale-down-rate=1.2"},
    {"scale-down-tolerance=40%", "max-scale-up-rate=1.2", "max-scale=5"},
    {"target-burst-capacity=0", "target-burst-capacity=-1", "target-burst-capacity=3"},
    {"wait-goal=99% within 1s", "service-scale-schedule=Mon-Sun 00:10-00:25 UTC min=2"},
};

static unsigned short seed[3] = {1, 2, 3};

static size_t below(size_t bound)
{
    return (size_t)(erand48(seed) * (double)bound);
}

static struct assignments draw_settings(void)
{
    struct assignments settings = {0};

    for (size_t i = 0; i < COUNT_OF(CHOICES); i++) {
        const char *choice = CHOICES[i][below(COUNT_OF(CHOICES[i]))];

        if (choice)
            assignments_add(&settings, choice);
    }
    return settings;
}

/* The same load twice: from 0, and from a midnight of Unix time. */
static void draw_traces(struct trace traces[2])
{
    struct buf texts[2] = {0};
    bool sampled = below(4) == 0;
    struct err err;

    for (int i = 0; i < 2; i++)
        buf_puts(&texts[i], sampled ? "time,concurrency\n" : "time,duration\n");
    for (size_t burst = 0, second = 0; burst < 6; burst++, second += 9 + below(below(2) ? 90 : 900)) {
        size_t size = sampled && burst == 0 ? 0 : 1 + below(below(2) ? 2 : 30), length = 1 + below(8);

        for (size_t i = 0, start = second; i < 2; i++, start += 1767225600) {
            for (size_t request = 0; !sampled && request < size; request++)
                buf_printf(&texts[i], "%zu.25,%zu.5\n", start, length - 1);
            if (sampled)
                buf_printf(&texts[i], "%zu,%zu\n%zu,0\n", start, size, start + length);
        }
    }
    for (int i = 0; i < 2; i++) {
        assert_true(trace_parse(&traces[i], buf_text(&texts[i]),
                                &(struct trace_options){.request_time = SECOND}, &err));
        buf_free(&texts[i]);
    }
}

static void expect_same(const struct replay *a, const struct replay *b, const struct trace *trace,
                        const struct assignments *settings)
{
    struct buf text = {0};

    assignments_put(&text, settings, ",");
    for (size_t second = 0; second < trace->count; second++)
        if (a->replicas[second] != b->replicas[second])
            fail_msg("%s: %d and %d pods at second %zu", buf_text(&text), a->replicas[second],
                     b->replicas[second], second);
    if (a->pod_seconds != b->pod_seconds || a->cold_starts != b->cold_starts ||
        memcmp(a->waits, b->waits, trace->request_count * sizeof *a->waits) != 0)
        fail_msg("%s: the totals differ", buf_text(&text));
    buf_free(&text);
}

TEST(skipping_and_the_start_make_no_difference)
{
    struct scenario_source source = {.start_time = 7 * SECOND, .stop_time = 30 * SECOND};
    FILE *nowhere = fopen("/dev/null", "we");

    manifests_review(&source.manifests, NULL);
    for (int round = 0; round < 200; round++) {
        struct assignments settings = draw_settings();
        struct scenario scenario;
        struct trace traces[2];
        struct err err;

        draw_traces(traces);
        if (!scenario_build(&scenario, &source, &settings, &err))
            fail_msg("%s", err.text);

        size_t from = below(traces[0].count);
        /* It plays each second, to print its decisions. */
        struct replay whole = replay_run(
            &traces[0], &scenario,
            (struct replay_options){.detail = DETAIL_DECISIONS, .out = nowhere, .count_from = from});

        for (int i = 0; i < 2; i++) {
            struct replay quick =
                replay_run(&traces[i], &scenario, (struct replay_options){.count_from = from});

            expect_same(&whole, &quick, &traces[i], &settings);
            replay_free(&quick);
            trace_free(&traces[i]);
        }
        replay_free(&whole);
        scenario_free(&scenario);
        assignments_free(&settings);
    }
    fclose(nowhere);
    manifests_free(&source.manifests);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(skipping_and_the_start_make_no_difference)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}

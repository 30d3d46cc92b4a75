/* The stored format. The sample is what a release has written to clusters: never edit it to suit the code. */
#include "unit.h"

#include "base/text_file.h"
#include "goal/summary.h"
#include "summary/summary.h"
#include "summary/takeover.h"
#include "usual.h"

#define SAMPLE "test/fuzz/corpus/summary/version-1.json"
#define UID "0c5b7a52-6f1e-4a53-9d0c-2f6a1d3e8b47"
#define WRITTEN "\"written\":\"2026-03-02T10:00:00Z\""
#define HEAD "{\"version\":1,\"uid\":\"" UID "\"," WRITTEN ",\"replicas\":8,\"load\":2"
#define DELAY(holds) HEAD ",\"scaleDownDelay\":{\"period\":\"1h\",\"holds\":[" holds "]}}"

static struct instant when_written(void)
{
    struct instant now = {.mono = NOW};

    assert_true(parse_timestamp("2026-03-02T10:00:00Z", &now.wall));
    return now;
}

static char *read_sample(void)
{
    struct err err;
    char *text = text_read_file(SAMPLE, 1, &err);

    assert_non_null(text);
    text[strcspn(text, "\n")] = '\0';
    return text;
}

static void assert_mark(const struct summary *summary, enum memory memory, size_t index, int32_t pods,
                        msec age)
{
    assert_true(index < summary->past.of[memory].count);
    assert_int_equal(summary->past.of[memory].marks[index].pods, pods);
    assert_int_equal(NOW - summary->past.of[memory].marks[index].at, age);
}

TEST(the_sample_of_version_1_is_read_and_written_back)
{
    struct settings settings = usual_settings();
    struct facts facts = usual_facts(&settings);
    char *sample = read_sample();
    struct summary summary;
    struct err err;

    facts.now = when_written();
    settings.scale_down_delay = HOUR;
    settings.scale_down_step.period = 5 * MINUTE;
    assert_true(summary_read(&summary, sample, UID, facts.now, &err));
    assert_int_equal(summary.past.replicas, 8);
    assert_int_equal(summary.past.load, 0);
    assert_mark(&summary, MEMORY_DELAY, 0, 8, 20 * MINUTE);
    assert_mark(&summary, MEMORY_DELAY, 1, 5, 10 * MINUTE);
    assert_mark(&summary, MEMORY_LAST_POD, 0, 1, 2 * SECOND);
    assert_mark(&summary, MEMORY_STEP, 0, 10, MINUTE);
    assert_mark(&summary, MEMORY_EARLIER_LOAD, 0, 6, 15 * MINUTE);
    assert_mark(&summary, MEMORY_UNKNOWN_LOAD, 0, 7, 30 * MINUTE);

    struct view view = plain_view(&facts);
    char *again = summary_write(&summary.past, summary.learned, UID, &view);

    assert_string_equal(again, sample);
    free(again);
    summary_free(&summary);
    free(sample);
}

/* Returns what the goal has learned, or NULL. */
static const struct goal_state *learn_from(const char *summary, const char *uid)
{
    struct settings settings = {.wait_goal = {0.99, SECOND}};
    struct autoscaler autoscaler = {.object.uid = uid, .summary = summary};

    slot_follow(&usual_slot, &settings);
    return takeover_learned(&usual_slot, &autoscaler, true, when_written()) ? usual_slot.state : NULL;
}

TEST(the_sample_of_version_1_teaches_the_wait_goal)
{
    char *sample = read_sample();

    assert_true(learn_from(sample, UID)->model.timing.start == 42);
    assert_null(learn_from(sample, "another"));
    free(sample);
}

TEST(what_cannot_be_trusted_is_refused_with_its_cause)
{
    static const char *const ROWS[][2] = {
        {"", "not JSON"},
        {HEAD, "not JSON"},
        {HEAD "}}", "not JSON"},
        {"[]", "no version"},
        {"{\"version\":\"1\"}", "no version"},
        {"{\"version\":2}", "version 2"},
        {"{\"version\":1,\"uid\":\"other\"}", "another UID"},
        {"{\"version\":1,\"uid\":\"" UID "\",\"written\":\"today\"}", "not a time"},
        {"{\"version\":1,\"uid\":\"" UID "\",\"written\":\"2026-03-02T10:00:06Z\"}", "future"},
        {"{\"version\":1,\"uid\":\"" UID "\"," WRITTEN ",\"replicas\":8}", "not a count"},
        {"{\"version\":1,\"uid\":\"" UID "\"," WRITTEN ",\"replicas\":8,\"load\":-1}", "not a count"},
        {"{\"version\":1,\"uid\":\"" UID "\"," WRITTEN ",\"replicas\":1e99,\"load\":1}", "not a count"},
        {HEAD ",\"lastPod\":7}", "\"lastPod\" is damaged"},
        {HEAD ",\"lastPod\":{\"period\":\"-1h\",\"holds\":[]}}", "damaged"},
        {DELAY("[8]"), "damaged"},
        {DELAY("[2.5,\"2026-03-02T10:30:00Z\"]"), "damaged"},
        {DELAY("[8,\"soon\"]"), "damaged"},
        {DELAY("[4,\"2026-03-02T10:30:00Z\"],[8,\"2026-03-02T10:40:00Z\"]"), "damaged"},
        {DELAY("[8,\"2026-03-02T10:40:00Z\"],[4,\"2026-03-02T10:30:00Z\"]"), "damaged"},
    };

    for (size_t i = 0; i < COUNT_OF(ROWS); i++) {
        struct summary summary;
        struct err err = {""};

        if (summary_read(&summary, ROWS[i][0], UID, when_written(), &err) || !strstr(err.text, ROWS[i][1]))
            fail_msg("%s gave \"%s\"", ROWS[i][0], err.text);
        summary_free(&summary);
    }
}

TEST(no_hold_counts_from_much_later_than_it_was_written)
{
    struct summary summary;
    struct err err;

    assert_true(summary_read(&summary, DELAY("[8,\"9999-01-01T00:00:00Z\"]"), UID, when_written(), &err));
    assert_mark(&summary, MEMORY_DELAY, 0, 8, -5 * SECOND);
}

TEST(unknown_members_are_ignored)
{
    struct summary summary;
    struct err err;

    assert_true(summary_read(&summary, HEAD ",\"news\":[1]}", UID, when_written(), &err));
    assert_int_equal(summary.past.load, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_sample_of_version_1_is_read_and_written_back),
        cmocka_unit_test(the_sample_of_version_1_teaches_the_wait_goal),
        cmocka_unit_test(what_cannot_be_trusted_is_refused_with_its_cause),
        cmocka_unit_test(no_hold_counts_from_much_later_than_it_was_written),
        cmocka_unit_test(unknown_members_are_ignored),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

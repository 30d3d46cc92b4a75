/* What `kpad explain` remembers: the history, the waste and a dry run's verdict. */
#include "unit.h"

#include "observe/history.h"
#include "observe/verdict.h"
#include "observe/waste.h"
#include "usual.h"

static void add_changes(struct histories *histories, struct revision_state *revision, int count)
{
    for (int i = 0; i < count; i++)
        history_add(
            histories, revision,
            (struct happening){i * SECOND, i, i + 1, "concurrency", "concurrency 18.2 over a target of 4"});
}

/* The `to` of its newest entry, or 0. */
static int latest(const struct revision_state *revision, int *count)
{
    cJSON *json = cJSON_CreateObject();

    history_explain(json, revision);

    char *text = json_finish(json);

    json = cJSON_Parse(text);
    free(text);
    *count = cJSON_GetArraySize(JSON_AT(json, "history"));

    int to = json_int32(JSON_AT(cJSON_GetArrayItem(JSON_AT(json, "history"), *count - 1), "to"), 0);

    cJSON_Delete(json);
    return to;
}

TEST(restless_revisions_lose_their_oldest_entries_and_a_quiet_one_none)
{
    static struct revision_state revisions[21];
    struct histories histories = {0};
    int count;

    add_changes(&histories, &revisions[0], 5);
    for (size_t i = 1; i < COUNT_OF(revisions); i++) {
        add_changes(&histories, &revisions[i], 3000);
        assert_true(histories.bytes <= HISTORY_BUDGET);
    }
    assert_int_equal(latest(&revisions[0], &count), 5);
    assert_int_equal(count, 5);
    for (size_t i = 1; i < COUNT_OF(revisions); i++) {
        assert_int_equal(latest(&revisions[i], &count), 3000);
        assert_in_range(count, 600, 800);
    }
    for (size_t i = 0; i < COUNT_OF(revisions); i++)
        history_release(&histories, &revisions[i]);
    assert_int_equal(histories.bytes, 0);
}

static struct revision_state revision = {.item.key = "default/shop"};
static struct snapshot snapshot;

static int set_up(void **state UNUSED)
{
    snapshot = (struct snapshot){.state = &revision, .settings = usual_settings()};
    snapshot.facts = usual_facts(&snapshot.settings);
    waste_release(&revision);
    return 0;
}

static void plan_with(int32_t pods, int32_t demand)
{
    struct facts *facts = &snapshot.facts;

    snapshot.pods.ready = facts->ready = facts->replicas = pods;
    facts->measured.demand.wanted = facts->measured.demand.allowed = facts->measured.demand.pods = demand;
    plan_make(&snapshot.plan, facts);
}

struct waste_lines {
    struct metric_sink sink;
    struct buf text;
};

static void put_waste_line(struct metric_sink *sink, const struct metric_point *point)
{
    buf_printf(&CONTAINER_OF(sink, struct waste_lines, sink)->text, "{%s=\"%s\"} %.3f\n",
               point->labels[0].key, point->labels[0].value, point->value);
}

static void assert_waste_after(msec duration, const char *want)
{
    struct waste_lines lines = {.sink.put = put_waste_line};

    waste_put_counters(&lines.sink, &(struct metric_point){0}, &revision, NOW + duration);
    assert_string_equal(buf_text(&lines.text), want);
    buf_free(&lines.text);
}

TEST(a_minimum_and_a_delay_are_each_charged_their_own_pods)
{
    snapshot.settings.min_scale = 2;
    plan_with(5, 1);
    snapshot.plan.rule = RULE_DELAY;
    snapshot.plan.replicas = 5;
    waste_note(&snapshot);
    assert_waste_after(MINUTE, "{rule=\"min-scale\"} 60.000\n{rule=\"scale-down-delay\"} 180.000\n");
    waste_pause(&revision, NOW + MINUTE);
    assert_waste_after(HOUR, "{rule=\"min-scale\"} 60.000\n{rule=\"scale-down-delay\"} 180.000\n");
}

TEST(the_minimum_of_an_unclaimed_revision_has_its_own_name_and_a_maximum_is_never_blamed)
{
    snapshot.settings.min_scale = 4;
    snapshot.settings.max_scale = 3;
    snapshot.facts.routes.unclaimed = true;
    plan_with(3, 0);
    waste_note(&snapshot);
    assert_waste_after(SECOND, "{rule=\"unclaimed\"} 3.000\n");
}

TEST(pods_that_are_needed_or_do_not_run_are_no_waste)
{
    snapshot.settings.min_scale = 4;
    plan_with(4, 4);
    waste_note(&snapshot);
    plan_with(4, 1);
    snapshot.pods = (struct pod_counts){.ready = 1, .not_ready = 3, .pending = 3};
    waste_note(&snapshot);
    assert_waste_after(HOUR, "");
}

TEST(a_verdict_forgives_timing_and_groups_what_lasts)
{
    static const int32_t STOCK[] = {3, 2, 2, 3, 1, 2, 1, 2, 2, 3};
    struct verdict *verdict = verdict_new(NOW);
    struct dispute dispute = {0};

    for (size_t i = 0; i < COUNT_OF(STOCK); i++, snapshot.facts.now.mono += DECISION_PERIOD) {
        plan_with(STOCK[i], 3);
        verdict_count(verdict, &dispute, &snapshot);
    }

    cJSON *json = verdict_describe(verdict, snapshot.facts.now.mono);
    const cJSON *group = cJSON_GetArrayItem(JSON_AT(json, "differences"), 0);

    assert_string_equal(json_text(JSON_AT(json, "summary")),
                        "Over 20s, 5 of 10 decisions agreed with stock (50.0%)");
    assert_string_equal(json_text(JSON_AT(group, "rule")), "concurrency");
    assert_float_equal(cJSON_GetNumberValue(JSON_AT(group, "podHoursMore")), 14.0 / 3600, 1e-9);
    assert_non_null(strstr(json_text(JSON_AT(group, "example")), "default/shop"));
    cJSON_Delete(json);
    verdict_free(verdict);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(restless_revisions_lose_their_oldest_entries_and_a_quiet_one_none),
        cmocka_unit_test_setup(a_minimum_and_a_delay_are_each_charged_their_own_pods, set_up),
        cmocka_unit_test_setup(
            the_minimum_of_an_unclaimed_revision_has_its_own_name_and_a_maximum_is_never_blamed, set_up),
        cmocka_unit_test_setup(pods_that_are_needed_or_do_not_run_are_no_waste, set_up),
        cmocka_unit_test_setup(a_verdict_forgives_timing_and_groups_what_lasts, set_up),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Why pods are missing: what Kubernetes says, and when kpad reports it. */
#include "unit.h"

#include "plan/shortage.h"
#include "usual.h"

static struct object *decode(enum kind kind, const char *text)
{
    cJSON *json = cJSON_Parse(text);
    struct object *object = object_decode(kind, json, (struct instant){NOW, NOW});

    assert_non_null(json);
    cJSON_Delete(json);
    return object;
}

TEST(a_replica_failure_is_classified_by_its_structure)
{
    static const struct {
        const char *reason, *message, *want;
    } CASES[] = {
        {"FailedCreate", "pods \"a-x\" is forbidden: exceeded quota: compute, requested: cpu=1",
         "QuotaExceeded"},
        {"FailedCreate", "insufficient quota to match these scopes: [{PriorityClass Exists []}]",
         "QuotaExceeded"},
        {"FailedCreate", "pods \"quota-\" is forbidden: error looking up service account quota/a",
         "FailedCreate"},
        {"FailedCreate", "pods \"a-x\" is forbidden: failed quota: compute: must specify limits.cpu",
         "FailedCreate"},
        {"FailedCreate", "admission webhook \"quota\" denied the request: exceeded quota: a", "FailedCreate"},
        {"FailedCreate", "pods \"cut short", "FailedCreate"},
        {"FailedDelete", "pods \"a-x\" is forbidden: not now", "FailedDelete"},
    };

    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct buf text = {0};
        struct symptom symptom = NO_SYMPTOM;

        buf_printf(&text,
                   "{\"status\":{\"conditions\":[{\"type\":\"ReplicaFailure\",\"status\":\"True\","
                   "\"reason\":\"%s\",\"message\":",
                   CASES[i].reason);
        buf_put_json(&text, CASES[i].message);
        buf_puts(&text, "}]}}");

        struct object *object = decode(KIND_DEPLOYMENT, buf_text(&text));

        symptom_add_deployment(&symptom, OBJECT_AS(deployment, object));
        assert_string_equal(cause_name(symptom.cause), CASES[i].want);
        assert_string_equal(symptom.detail, CASES[i].message);
        object_free(object);
        buf_free(&text);
    }
}

/* NOW is 00:16:40. */
#define CREATED "\"name\":\"p\",\"creationTimestamp\":\"1970-01-01T00:00:00Z\""
#define AT_15_00 "\"lastTransitionTime\":\"1970-01-01T00:15:00Z\""

static struct settings settings;
static struct facts facts;
static struct shortage shortage;
static struct notice notice;

static int set_up(void **state UNUSED)
{
    settings = usual_settings();
    facts = usual_facts(&settings);
    shortage = (struct shortage){0};
    return 0;
}

TEST(an_eviction_counts_only_if_pods_have_been_missing_since)
{
    static const struct {
        const char *pod, *words;
        bool fails_a_wake_up;
    } CASES[] = {
        {"{\"metadata\":{" CREATED "},\"status\":{\"phase\":\"Failed\",\"reason\":\"Evicted\",\"message\":"
         "\"low on memory\",\"conditions\":[{\"type\":\"Ready\"," AT_15_00 "}]}}",
         "(Evicted): low on memory", true},
        {"{\"metadata\":{" CREATED ",\"deletionTimestamp\":\"1970-01-01T00:15:00Z\"},\"status\":{\"phase\":"
         "\"Running\",\"conditions\":[{\"type\":\"DisruptionTarget\",\"status\":\"True\",\"reason\":"
         "\"PreemptionByScheduler\"," AT_15_00 "}]}}",
         "(PreemptionByScheduler)", false},
    };

    facts.ready = 0;
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct object *object = decode(KIND_POD, CASES[i].pod);
        struct symptom symptom = NO_SYMPTOM;

        symptom_add_pod(&symptom, OBJECT_AS(pod, object));
        symptom_add_eviction(&symptom, OBJECT_AS(pod, object), 16 * MINUTE);
        assert_int_equal(symptom.cause, CAUSE_NONE);
        symptom_add_eviction(&symptom, OBJECT_AS(pod, object), 15 * MINUTE);
        assert_int_equal(symptom.cause, CAUSE_EVICTED);
        assert_non_null(strstr(symptom.detail, CASES[i].words));
        assert_int_equal(diagnose(&facts, symptom, NULL, &notice.condition) != NULL,
                         CASES[i].fails_a_wake_up);
        object_free(object);
    }
}

static struct plan plan_at(int second, int32_t ready, int32_t replicas)
{
    struct plan plan;

    facts.now.mono = NOW + second * SECOND;
    facts.ready = ready;
    facts.replicas = replicas;
    plan_make(&plan, &facts);
    shortage_follow(&shortage, &facts, &plan, NO_POD_STARTS);
    return plan;
}

static const char *missing_at(int second, int32_t ready, int32_t replicas, enum cause cause)
{
    plan_at(second, ready, replicas);

    const struct condition *condition =
        shortage_of_pods(&shortage, &facts, (struct symptom){cause, "Why.", NEVER}, NULL, &notice);

    return condition ? condition->message : "";
}

TEST(pods_are_missing_after_30_seconds_and_no_longer_once_they_are_there)
{
    assert_string_equal(missing_at(0, 2, 5, CAUSE_UNSCHEDULABLE), "");
    assert_int_equal(shortage_deadline(&shortage, &facts, NO_SYMPTOM), NOW + 30 * SECOND);
    assert_string_equal(missing_at(29, 3, 6, CAUSE_UNSCHEDULABLE), "");
    assert_string_equal(missing_at(30, 3, 6, CAUSE_UNSCHEDULABLE), "3 of 6 pods are ready. Why.");
    assert_string_equal(missing_at(31, 3, 3, CAUSE_NONE), "");
    assert_string_equal(missing_at(32, 3, 4, CAUSE_NONE), "");
    assert_string_equal(missing_at(62, 3, 4, CAUSE_NONE),
                        "3 of 4 pods are ready. No pod was created in time.");
}

TEST(a_long_rise_whose_pods_all_come_is_no_shortage)
{
    for (int32_t step = 0; step < 60; step++)
        assert_string_equal(missing_at(step * 5, step, step + 3, CAUSE_NOT_READY), "");
}

TEST(a_first_start_that_shows_no_fault_gets_half_the_progress_deadline)
{
    assert_string_equal(missing_at(0, 0, 1, CAUSE_NOT_READY), "");
    assert_string_equal(missing_at(299, 0, 1, CAUSE_NOT_READY), "");
    assert_string_not_equal(missing_at(299, 0, 1, CAUSE_UNSCHEDULABLE), "");
    assert_string_not_equal(missing_at(300, 0, 1, CAUSE_NOT_READY), "");
}

TEST(pods_get_their_usual_start_time)
{
    struct object *object =
        decode(KIND_POD, "{\"status\":{\"phase\":\"Running\",\"startTime\":\"1970-01-01T00:13:00Z\","
                         "\"conditions\":[{\"type\":\"Ready\",\"status\":\"True\"," AT_15_00 "}]}}");
    struct pod_starts starts = NO_POD_STARTS;
    struct plan plan = plan_at(0, 1, 1);

    pod_starts_add(&starts, OBJECT_AS(pod, object), &settings);
    object_free(object);
    shortage_follow(&shortage, &facts, &plan, starts);
    assert_string_equal(missing_at(0, 0, 1, CAUSE_NOT_READY), "");
    assert_string_equal(missing_at(119, 0, 1, CAUSE_UNSCHEDULABLE), "");
    assert_string_not_equal(missing_at(120, 0, 1, CAUSE_UNSCHEDULABLE), "");
    assert_string_equal(missing_at(149, 0, 1, CAUSE_NOT_READY), "");
    assert_string_not_equal(missing_at(150, 0, 1, CAUSE_NOT_READY), "");
}

TEST(a_stored_condition_survives_a_restart_and_a_pause_between_crashes)
{
    const struct condition stored = {.reason = "CrashLoopBackOff",
                                     .message = "2 of 5 pods are ready. Exit code 1."};

    plan_at(0, 2, 5);
    assert_ptr_equal(
        shortage_of_pods(&shortage, &facts, (struct symptom){CAUSE_NOT_READY, "", NEVER}, &stored, &notice),
        &stored);
    assert_string_equal(
        shortage_of_pods(&shortage, &facts, (struct symptom){CAUSE_QUOTA, "", NEVER}, &stored, &notice)
            ->reason,
        "QuotaExceeded");
}

TEST(a_maximum_is_reported_only_while_the_load_asks_for_more)
{
    settings.max_scale = 3;
    facts.measured.demand.wanted = facts.measured.demand.allowed = facts.measured.demand.pods = 5;

    struct plan plan = plan_at(0, 3, 3);

    assert_null(shortage_by_maximum(&shortage, &facts, &plan, NULL, &notice));
    plan = plan_at(30, 3, 3);
    assert_non_null(shortage_by_maximum(&shortage, &facts, &plan, NULL, &notice));
    assert_true(has_prefix(notice.message, "max-scale 3 (") && strstr(notice.message, "than the 5 pods"));

    settings.min_scale = 4;
    facts.measured.demand.wanted = facts.measured.demand.allowed = facts.measured.demand.pods = 3;
    plan = plan_at(32, 3, 3);
    assert_null(shortage_by_maximum(&shortage, &facts, &plan, NULL, &notice));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_replica_failure_is_classified_by_its_structure),
        cmocka_unit_test_setup(an_eviction_counts_only_if_pods_have_been_missing_since, set_up),
        cmocka_unit_test_setup(pods_are_missing_after_30_seconds_and_no_longer_once_they_are_there, set_up),
        cmocka_unit_test_setup(a_long_rise_whose_pods_all_come_is_no_shortage, set_up),
        cmocka_unit_test_setup(a_first_start_that_shows_no_fault_gets_half_the_progress_deadline, set_up),
        cmocka_unit_test_setup(pods_get_their_usual_start_time, set_up),
        cmocka_unit_test_setup(a_stored_condition_survives_a_restart_and_a_pause_between_crashes, set_up),
        cmocka_unit_test_setup(a_maximum_is_reported_only_while_the_load_asks_for_more, set_up),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "notes.h"

#include <math.h>
#include <unistd.h>

#include "base/text_file.h"
#include "base/yaml.h"
#include "settings/table.h"

#define A AUTOSCALING_PREFIX
#define STOCK_VERDICTS "../shared/reference/settings.jsonl"
#define STOCK_CONFIG_MAPS "../shared/knative/release/configmaps.yaml"

static struct cluster_settings *cluster;
static struct buf notes;

static int start_afresh(void **state UNUSED)
{
    cluster_settings_free(cluster);
    cluster = cluster_settings_new();
    buf_free(&notes);
    return 0;
}

static bool load(struct pairs data)
{
    return cluster_settings_load(cluster, CONFIG_AUTOSCALER, data, NOTE_IN(&notes));
}

static struct settings resolved(struct pairs annotations, int32_t container_concurrency)
{
    struct settings settings;
    settings_resolve(&settings, cluster, annotations, container_concurrency);
    return settings;
}

static void expect_source(struct settings settings, enum setting setting, const char *want)
{
    struct buf source = {0};
    settings_put_source(&source, &settings, setting);
    assert_string_equal(buf_text(&source), want);
    buf_free(&source);
}

TEST(every_row_is_found_by_its_keys_and_accepts_its_own_values)
{
    for (int row = 0; row < ROW_COUNT; row++) {
        const struct setting_row *known = &setting_table[row];
        for (enum setting_place place = 0; place < PLACE_COUNT; place++) {
            const struct setting_key *key = &known->keys[place];
            struct setting_value value;
            if (!key->name)
                continue;
            assert_int_equal(setting_find(place, key->name), row);
            assert_true(!key->legacy || setting_find(place, key->legacy) == row);
            assert_int_equal(settings_stock_ignores(key->name), key->own);
            assert_true(known->type == TYPE_SCHEDULE || setting_parse(row, place, known->example, &value));
            assert_true(!known->fallback || setting_parse(row, place, known->fallback, &value));
        }
    }
}

TEST(defaults_are_stocks)
{
    struct settings s = resolved(NO_PAIRS, 0);
    assert_true(s.capacity == 100 && s.target == 70 && s.burst_capacity == 211 &&
                s.activator_capacity == 100);
    assert_true(s.stable_window == MINUTE && s.panic_window == 6 * SECOND && s.panic_threshold == 2);
    assert_true(s.max_up_rate == 1000 && s.max_down_rate == 2);
    assert_true(s.min_scale == 0 && s.max_scale == 0 && s.initial_scale == 1 && s.activation_scale == 0);
    assert_true(s.scale_to_zero && s.grace_period == 30 * SECOND && !s.retention && !s.scale_down_delay);
    assert_true(s.progress_deadline == 600 * SECOND && s.activation_buffer == 30 * SECOND);
    assert_true(!s.other_class && s.metric == METRIC_CONCURRENCY && s.averaging == AVERAGE_LINEAR);
    assert_true(!s.spare_scale && !s.scale_down_step.period && s.scale_down_tolerance == 0 && !s.keep_warm);
    assert_true(!s.unrouted_to_zero && !s.pending_period);
}

TEST(values_at_the_ends_of_their_ranges)
{
    static const struct {
        const char *key, *text;
        double want; /* NAN when it is refused */
    } rows[] = {
        {A "target", "0.01", 0.01},
        {A "target", "0.009", NAN},
        {A "target", "NaN", NAN},
        {A "target", " 1", NAN},
        {A "window", "1h", HOUR},
        {A "window", "1h1s", NAN},
        {A "window", "6500ms", NAN},
        {A "scale-down-delay", "61m", NAN},
        {A "scale-to-zero-pod-retention-period", "1h1ns", NAN},
        {A "scale-to-zero-pod-retention-period", "-1ns", NAN},
        {A "panic-threshold-percentage", "109", NAN},
        {A "target-utilization-percentage", "0.7", NAN},
        {A "target-burst-capacity", "-1", -1},
        {A "activation-scale", "1", NAN},
        {A "max-scale-down-rate", "1", NAN},
        {A "keep-warm", "24h", 24 * HOUR},
        {A "scale-down-tolerance", "10%", 10},
        {A "scale-down-tolerance", "100", NAN},
        {A "scale-down-tolerance", "%", NAN},
        {A "scale-down-step", "off", 0},
        {A "scale-down-step", "2/1h", 2},
        {A "scale-down-step", "2.5%/30s", 2.5},
        {A "scale-down-step", "2.5/30s", NAN},
        {A "scale-down-step", "101%/30s", NAN},
        {A "scale-down-step", "0/30s", NAN},
        {A "scale-down-step", "2/0s", NAN},
        {A "scale-down-step", "2/61m", NAN},
        {A "scale-down-step", "2/m", NAN},
        {A "rollout", "Warm", 1},
        {A "rollout", "true", NAN},
        {A "rollout-max-surge", "150%", 150},
        {A "rollout-max-surge", "2.5%", NAN},
        {A "rollout-max-surge", "%", NAN},
        {A "rollout-max-unavailable", "0", 0},
        {A "rollout-max-unavailable", "-1", NAN},
        {A "metric", "cpu", NAN},
        {A "metricAggregationAlgorithm", "weightedExponential", AVERAGE_WEIGHTED},
        {A "class", "hpa.autoscaling.knative.dev", CLASS_OTHER},
        {A "class", "keda.example.com", CLASS_OTHER},
        {A "class", "kap.autoscaling.knative.dev", NAN},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct setting_value value = {.number = NAN};
        bool valid = setting_parse(setting_find(ON_REVISION, rows[i].key), ON_REVISION, rows[i].text, &value);
        if (isnan(rows[i].want) ? valid : value.number != rows[i].want)
            fail_msg("%s \"%s\" gave %g", rows[i].key, rows[i].text, value.number);
    }
}

TEST(capacity_and_target)
{
    const struct {
        struct pairs annotations;
        int32_t container_concurrency;
        double capacity, target;
        const char *source;
    } rows[] = {
        {NO_PAIRS, 0, 100, 70, "default container-concurrency-target-default"},
        {NO_PAIRS, 200, 200, 140, "containerConcurrency"},
        {PAIRS({A "target", "20"}), 10, 10, 7, "containerConcurrency"},
        {PAIRS({A "target", "10"}), 20, 10, 7, "annotation " A "target"},
        {PAIRS({A "metric", "rps"}), 10, 200, 140, "default requests-per-second-target-default"},
        {PAIRS({A "metric", "rps"}, {A "target", "20"}), 10, 20, 14, "annotation " A "target"},
        {PAIRS({A "targetUtilizationPercentage", "1"}), 50, 50, 0.5, "containerConcurrency"},
        {PAIRS({A "target", "0.01"}), 0, 0.01, 0.01, "annotation " A "target"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct settings settings = resolved(rows[i].annotations, rows[i].container_concurrency);
        assert_float_equal(settings.capacity, rows[i].capacity, 1e-6);
        assert_float_equal(settings.target, rows[i].target, 1e-6);
        expect_source(settings, SET_TARGET, rows[i].source);
    }
    load(PAIRS({"container-concurrency-target-percentage", "1"}));
    assert_true(resolved(NO_PAIRS, 0).target == 100);
    assert_true(resolved(PAIRS({A "metric", "rps"}), 0).target == 140);
}

TEST(the_panic_window_is_rounded_and_at_least_a_second)
{
    assert_int_equal(resolved(PAIRS({A "window", "15s"}), 0).panic_window, 2 * SECOND);
    assert_int_equal(resolved(PAIRS({A "window", "14s"}), 0).panic_window, SECOND);
    assert_int_equal(resolved(PAIRS({A "window", "6s"}, {A "panic-window-percentage", "1"}), 0).panic_window,
                     SECOND);
}

TEST(an_annotation_beats_the_config_map_and_hides_its_legacy_spelling)
{
    load(PAIRS({"min-scale", "1"}));
    const struct {
        struct pairs annotations;
        int32_t min;
        const char *source;
    } rows[] = {
        {NO_PAIRS, 1, "config-autoscaler min-scale"},
        {PAIRS({A "min-scale", "0"}), 0, "annotation " A "min-scale"},
        {PAIRS({A "minScale", "3"}), 3, "annotation " A "minScale"},
        {PAIRS({A "min-scale", "2"}, {A "minScale", "3"}), 2, "annotation " A "min-scale"},
        {PAIRS({A "minScale", "3"}, {A "min-scale", "two"}), 1, "config-autoscaler min-scale"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        assert_int_equal(resolved(rows[i].annotations, 0).min_scale, rows[i].min);
        expect_source(resolved(rows[i].annotations, 0), SET_MIN_SCALE, rows[i].source);
    }
}

TEST(an_initial_scale_of_zero_must_be_allowed)
{
    assert_int_equal(resolved(PAIRS({A "initial-scale", "0"}), 0).initial_scale, 1);
    load(PAIRS({"allow-zero-initial-scale", "true"}));
    assert_int_equal(resolved(PAIRS({A "initial-scale", "0"}), 0).initial_scale, 0);
}

TEST(a_reload_reports_changes_and_keeps_the_last_good_value)
{
    assert_true(load(PAIRS({"scale-down-delay", "1h"})));
    expect_notes(&notes, "change: config-autoscaler scale-down-delay changed from 0s (the default) to 1h");
    assert_false(load(PAIRS({"scale-down-delay", "60m"})));
    expect_notes(&notes, "");

    assert_true(load(PAIRS({"scale-down-delay", "900"}, {"max-scale", "4"})));
    expect_notes(&notes,
                 "\"900\" is not a duration of 0s or more in whole seconds (such as \"15m\"); it stays "
                 "at 60m\nmax-scale changed");
    assert_int_equal(resolved(NO_PAIRS, 0).scale_down_delay, HOUR);

    assert_true(load(NO_PAIRS));
    expect_notes(&notes, "from 4 to 0 (the default)\nfrom 60m to 0s (the default)");
    expect_source(resolved(NO_PAIRS, 0), SET_SCALE_DOWN_DELAY, "default scale-down-delay");
}

TEST(each_config_map_changes_only_its_own_keys)
{
    load(PAIRS({"min-scale", "2"}));
    cluster_settings_load(cluster, CONFIG_DEPLOYMENT, PAIRS({"progressDeadline", "10s"}), NULL);
    assert_false(cluster_settings_load(cluster, "config-network", PAIRS({"min-scale", "3"}), NULL));
    assert_false(load(PAIRS({"min-scale", "2"})));
    assert_int_equal(resolved(NO_PAIRS, 0).min_scale, 2);
    assert_int_equal(resolved(NO_PAIRS, 0).progress_deadline, 10 * SECOND);
}

TEST(of_two_keys_that_contradict_only_the_changed_one_is_refused)
{
    load(PAIRS({"min-scale", "2"}, {"max-scale", "5"}));
    buf_free(&notes);
    assert_false(load(PAIRS({"min-scale", "6"}, {"max-scale", "5"})));
    expect_notes(&notes, "error: config-autoscaler min-scale: min-scale \"6\" contradicts max-scale \"5\"");
    assert_true(load(PAIRS({"min-scale", "6"}, {"max-scale", "7"})));
    assert_int_equal(resolved(NO_PAIRS, 0).min_scale, 6);
}

TEST(silent_mistakes_in_the_config_map)
{
    static const struct {
        struct pair given;
        const char *want;
    } rows[] = {
        {{"scale-down-dealy", "1h"}, "did you mean scale-down-delay?"},
        {{"scaleDownDelay", "1h"}, "did you mean scale-down-delay?"},
        {{A "min-scale", "1"}, "did you mean min-scale?"},
        {{"window", "1m"}, "did you mean stable-window?"},
        {{"progress-deadline", "1m"}, "error: progress-deadline has no effect in config-autoscaler; set"},
        {{"activation-scale", "2"}, "set " A "activation-scale on a revision"},
        {{"colour", "red"}, "warning: colour is not a known key"},
        {{"_note", "x"}, ""},
        {{"_example", "# min-scale: \"3\"\nstable-window: \"1m\" # a minute\nmin-scale: '0'\n"}, ""},
        {{"_example", "  scale-down-delay: \"15m\"\r\n"}, "scale-down-delay: \"15m\" inside _example"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        assert_false(load((struct pairs){&rows[i].given, 1}));
        expect_notes(&notes, rows[i].want);
    }
}

TEST(mistakes_on_a_revision)
{
    load(PAIRS({"max-scale", "5"}, {"max-scale-limit", "8"}));
    buf_free(&notes);
    const struct {
        struct pairs annotations;
        const char *want;
    } rows[] = {
        {PAIRS({A "target", "5"}, {SERVING_PREFIX "creator", "me"}, {"example.com/min-scale", "x"}), ""},
        {PAIRS({A "target", "a\nb"}), "error: " A "target: \"a\\nb\" is not a number"},
        {PAIRS({A "min-scale", "1"}, {A "minScale", "2"}), "warning: " A "minScale has no effect, because"},
        {PAIRS({A "stable-window", "1m"}), "did you mean " A "window?"},
        {PAIRS({"autoscaling.knative.io/min-scale", "1"}), "did you mean " A "min-scale?"},
        {PAIRS({A "enable-scale-to-zero", "false"}), "set enable-scale-to-zero in config-autoscaler"},
        {PAIRS({SERVING_PREFIX "service-min-scale", "1"}), ""},
        {PAIRS({SERVING_PREFIX "service-max-scale", "1 until noon"}), "RFC 3339"},
        {PAIRS({AUTOSCALING_PREFIX "service-min-scale", "1"}), "mean " SERVING_PREFIX "service-min-scale?"},
        {PAIRS({A "initial-scale", "0"}), "needs allow-zero-initial-scale"},
        {PAIRS({A "min-scale", "3"}, {A "max-scale", "2"}),
         "error: annotation " A "min-scale \"3\" is above"},
        {PAIRS({A "min-scale", "6"}), "warning: annotation " A "min-scale \"6\" is above config-autoscaler"},
        {PAIRS({A "max-scale", "0"}), "\"0\" allows more than config-autoscaler max-scale-limit \"8\""},
        {PAIRS({A "min-scale", "3"}, {A "activation-scale", "2"}), "the minimum wins"},
        {PAIRS({A "min-scale", "1"}, {A "keep-warm", "2h"}), "adds nothing"},
        {PAIRS({A "rollout-max-surge", "0"}), ""},
        {PAIRS({A "rollout-max-surge", "0%"}, {A "rollout-max-unavailable", "0"}),
         "error: " A "rollout-max-surge and " A "rollout-max-unavailable are both 0"},
        {PAIRS({A "rollout-max-unavailable", "120%"}), "it counts as 100%"},
        {PAIRS({SERVING_PREFIX "rollout-duration", "5m"}), ""},
        {PAIRS({A "class", "hpa.autoscaling.knative.dev"}, {A "metric", "cpu"}), ""},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        settings_check_annotations(cluster, rows[i].annotations, NOTE_IN(&notes));
        expect_notes(&notes, rows[i].want);
    }
}

TEST(stock_is_judged_only_by_the_keys_that_it_reads)
{
    assert_true(settings_stock_accepts(CONFIG_AUTOSCALER, PAIRS({"keep-warm", "soon"}), NULL));
    assert_false(settings_stock_accepts(CONFIG_AUTOSCALER, PAIRS({"min-scale", "x"}), NOTE_IN(&notes)));
    expect_notes(&notes, "error: config-autoscaler min-scale: \"x\"");
}

TEST(verdicts_agree_with_stocks_but_for_nan)
{
    if (access(STOCK_VERDICTS, R_OK) != 0)
        skip();
    struct err err;
    char *text = text_read_file(STOCK_VERDICTS, 1, &err), *rest;
    int count = 0;
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest), count++) {
        cJSON *row = json_parse(line, strlen(line), &err);
        struct pairs data = PAIRS({json_text(JSON_AT(row, "key")), json_text(JSON_AT(row, "value"))});
        bool stock = cJSON_IsTrue(JSON_AT(row, "accepted"));
        start_afresh(NULL);
        load(data);
        bool accepted = !strstr(buf_text(&notes), "error: ");
        if (accepted != (stock && !streq(data.items->value, "NaN")) ||
            settings_stock_accepts(CONFIG_AUTOSCALER, data, NULL) != stock)
            fail_msg("%s", line);
        cJSON_Delete(row);
    }
    assert_true(count > 0);
    free(text);
}

TEST(stocks_own_config_maps_draw_no_finding)
{
    if (access(STOCK_CONFIG_MAPS, R_OK) != 0)
        skip();
    struct err err;
    struct arena arena = {0};
    cJSON *documents = yaml_read_file(STOCK_CONFIG_MAPS, &err), *document;
    assert_non_null(documents);
    cJSON_ArrayForEach (document, documents)
        cluster_settings_load(cluster, json_text(JSON_AT(document, "metadata", "name")),
                              pairs_from_json(&arena, JSON_AT(document, "data"), NULL), NOTE_IN(&notes));
    expect_notes(&notes, "");
    arena_free(arena);
    cJSON_Delete(documents);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(every_row_is_found_by_its_keys_and_accepts_its_own_values, start_afresh),
        cmocka_unit_test_setup(defaults_are_stocks, start_afresh),
        cmocka_unit_test_setup(values_at_the_ends_of_their_ranges, start_afresh),
        cmocka_unit_test_setup(capacity_and_target, start_afresh),
        cmocka_unit_test_setup(the_panic_window_is_rounded_and_at_least_a_second, start_afresh),
        cmocka_unit_test_setup(an_annotation_beats_the_config_map_and_hides_its_legacy_spelling,
                               start_afresh),
        cmocka_unit_test_setup(an_initial_scale_of_zero_must_be_allowed, start_afresh),
        cmocka_unit_test_setup(a_reload_reports_changes_and_keeps_the_last_good_value, start_afresh),
        cmocka_unit_test_setup(each_config_map_changes_only_its_own_keys, start_afresh),
        cmocka_unit_test_setup(of_two_keys_that_contradict_only_the_changed_one_is_refused, start_afresh),
        cmocka_unit_test_setup(silent_mistakes_in_the_config_map, start_afresh),
        cmocka_unit_test_setup(mistakes_on_a_revision, start_afresh),
        cmocka_unit_test_setup(stock_is_judged_only_by_the_keys_that_it_reads, start_afresh),
        cmocka_unit_test_setup(verdicts_agree_with_stocks_but_for_nan, start_afresh),
        cmocka_unit_test_setup(stocks_own_config_maps_draw_no_finding, start_afresh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

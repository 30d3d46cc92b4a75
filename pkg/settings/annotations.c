/* What can be wrong with a revision's annotations. */
#include "settings/findings.h"
#include "settings/goal_findings.h"
#include "settings/service_settings.h"
#include "settings/signal_findings.h"

struct review {
    const struct cluster_settings *cluster;
    struct pairs annotations;
    struct settings settings;
    const struct findings *findings;
};

static void check_annotation(const struct review *review, const struct pair *pair)
{
    const struct findings *findings = review->findings;
    int row = setting_find(ON_REVISION, pair->key);
    /* Another autoscaler may have keys, metrics and algorithms of its own. */
    bool may_be_foreign =
        row < 0 ? has_prefix(pair->key, AUTOSCALING_PREFIX) : row == SET_METRIC || row == SET_ALGORITHM;
    if ((review->settings.other_class && may_be_foreign) || setting_find(ON_SERVICE, pair->key) >= 0)
        return;
    if (row < 0) {
        findings_unknown_key(findings, ON_REVISION, pair->key);
        return;
    }

    const char *in_force = setting_given(row, ON_REVISION, review->annotations).key;
    struct setting_value value;
    if (!streq(in_force, pair->key))
        findings_report(findings, FINDING_WARNING, pair->key, "%s has no effect, because %s hides it",
                        pair->key, in_force);
    else if (!setting_parse(row, ON_REVISION, pair->value, &value))
        findings_report(findings, FINDING_ERROR, pair->key, "%s: %s; it is ignored", pair->key,
                        setting_complaint(row, ON_REVISION, pair->value).text);
    else if (!is_annotated(&review->settings, row))
        findings_report(findings, FINDING_ERROR, pair->key,
                        "%s: \"%.100s\" needs allow-zero-initial-scale in " CONFIG_AUTOSCALER
                        "; it is ignored",
                        pair->key, pair->value);
}

/* The annotation that a setting came from, or NULL. */
static const char *annotation_of(const struct review *review, enum setting setting)
{
    bool annotated = is_annotated(&review->settings, setting);
    return annotated ? setting_given(setting, ON_REVISION, review->annotations).key : NULL;
}

static void put_setting(struct buf *out, const struct review *review, enum setting setting)
{
    settings_put_source(out, &review->settings, setting);
    buf_printf(out, " \"%.100s\"",
               settings_text(&review->settings, setting, review->cluster, review->annotations));
}

/* Says nothing when neither is the revision's own doing. */
static void contradict(const struct review *review, enum finding finding, enum setting a,
                       const char *relation, enum setting b, const char *outcome)
{
    const char *key = annotation_of(review, annotation_of(review, a) ? a : b);
    if (!key)
        return;
    struct buf message = {0};
    put_setting(&message, review, a);
    buf_printf(&message, " %s ", relation);
    put_setting(&message, review, b);
    findings_report(review->findings, finding, key, "%s; %s%s", buf_text(&message), outcome,
                    finding == FINDING_ERROR ? ", and Knative's webhook refuses this" : "");
    buf_free(&message);
}

/* The webhook compares annotations only with each other. */
static enum finding severity(const struct review *review, enum setting a, enum setting b)
{
    return annotation_of(review, a) && annotation_of(review, b) ? FINDING_ERROR : FINDING_WARNING;
}

static void check_bounds(const struct review *review)
{
    const struct settings *settings = &review->settings;
    const char *capped = "the maximum wins";
    int32_t max = settings->max_scale ? settings->max_scale : INT32_MAX;
    if (settings->min_scale > max)
        contradict(review, severity(review, SET_MIN_SCALE, SET_MAX_SCALE), SET_MIN_SCALE, "is above",
                   SET_MAX_SCALE, capped);
    if (settings->activation_scale > max)
        contradict(review, severity(review, SET_ACTIVATION_SCALE, SET_MAX_SCALE), SET_ACTIVATION_SCALE,
                   "is above", SET_MAX_SCALE, capped);
    if (settings->initial_scale > max)
        contradict(review, FINDING_WARNING, SET_INITIAL_SCALE, "is above", SET_MAX_SCALE, capped);
    if (settings->activation_scale && settings->activation_scale < settings->min_scale)
        contradict(review, severity(review, SET_ACTIVATION_SCALE, SET_MIN_SCALE), SET_ACTIVATION_SCALE,
                   "is below", SET_MIN_SCALE, "the minimum wins");

    double limit = review->cluster->values[SET_MAX_SCALE_LIMIT].number;
    if (limit > 0 && max > limit)
        contradict(review, FINDING_ERROR, SET_MAX_SCALE, "allows more than", SET_MAX_SCALE_LIMIT,
                   "an existing revision keeps it");
    if (settings->keep_warm && settings->min_scale && annotation_of(review, SET_KEEP_WARM))
        contradict(review, FINDING_WARNING, SET_KEEP_WARM, "adds nothing to", SET_MIN_SCALE,
                   "the last pod stays anyway");
}

static void check_budget(const struct review *review)
{
    const struct rollout_settings *rollout = &review->settings.rollout;
    const char *surge = annotation_of(review, SET_MAX_SURGE);
    const char *unavailable = annotation_of(review, SET_MAX_UNAVAILABLE);
    if (surge && unavailable && !rollout->budgeted)
        findings_report(review->findings, FINDING_ERROR, surge,
                        "%s and %s are both 0, so no pod could be replaced; both are ignored", surge,
                        unavailable);
    if (rollout->budgeted && rollout->standby > 0 && annotation_of(review, SET_STANDBY))
        contradict(review, FINDING_WARNING, SET_STANDBY, "gives way to",
                   surge ? SET_MAX_SURGE : SET_MAX_UNAVAILABLE,
                   "a revision that is replaced within a budget keeps no pods");
    if (rollout->max_unavailable.percent && rollout->max_unavailable.amount > 100)
        findings_report(review->findings, FINDING_WARNING, unavailable,
                        "%s: \"%d%%\" is more than all the pods; it counts as 100%%", unavailable,
                        rollout->max_unavailable.amount);
}

void settings_check_annotations(const struct cluster_settings *cluster, struct pairs annotations,
                                const struct findings *findings)
{
    struct review review = {.cluster = cluster, .annotations = annotations, .findings = findings};
    settings_resolve(&review.settings, cluster, annotations, 0);
    for (size_t i = 0; i < annotations.count; i++)
        check_annotation(&review, &annotations.items[i]);
    check_bounds(&review);
    check_budget(&review);
    service_settings_check_template(annotations, findings);
    signals_check(annotations, findings);
    goal_check(&review.settings, annotations, findings);
}

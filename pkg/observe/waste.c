#include "observe/waste.h"

#include "tracker/signal_set.h"
struct account {
    const char *rule; /* static */
    msec pod_time;    /* up to `settled_at` */
    int32_t pods;     /* since then */
};

/* It has an account for each rule that has ever kept a pod, so a revision that never ran has none. */
struct waste {
    msec settled_at;
    size_t count;
    struct account accounts[];
};

static msec pod_time_at(const struct waste *waste, const struct account *account, msec now)
{
    return account->pod_time + account->pods * (now - waste->settled_at);
}

void waste_pause(struct revision_state *state, msec now)
{
    struct waste *waste = state->waste;

    if (!waste)
        return;
    for (struct account *account = waste->accounts; account < waste->accounts + waste->count; account++)
        *account = (struct account){account->rule, pod_time_at(waste, account, now), 0};
    waste->settled_at = now;
}

static void charge(const struct snapshot *snapshot, enum rule rule, int32_t pods)
{
    const struct facts *facts = &snapshot->facts;
    const char *name =
        rule == RULE_MIN_SCALE && facts->routes.unclaimed ? "unclaimed" : rule_name(rule, facts);
    struct waste *waste = snapshot->state->waste;
    size_t count = waste ? waste->count : 0, i = 0;

    if (pods <= 0)
        return;
    while (i < count && !streq(waste->accounts[i].rule, name))
        i++;
    if (i == count) {
        waste = snapshot->state->waste = xrealloc(waste, 1, sizeof *waste + (i + 1) * sizeof(struct account));
        waste->settled_at = facts->now.mono;
        waste->count = i + 1;
        waste->accounts[i] = (struct account){.rule = name};
    }
    waste->accounts[i].pods += pods;
}

/* The rule that asks for the most pods, or RULE_LOAD. Among equals, the later: a floor outlasts a hold. */
static enum rule highest(const struct plan *plan, bool floors_only)
{
    enum rule found = RULE_LOAD;

    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        enum rule_kind kind = rule_kind(rule);

        if (plan->bounds[rule].applies && plan->bounds[rule].pods >= plan->bounds[found].pods &&
            (floors_only ? kind == RULE_IS_FLOOR && rule != RULE_STANDBY : kind != RULE_IS_CEILING))
            found = rule;
    }
    return found;
}

/* Of the policy's pods, those that the load fills, or that a minimum or a pin would keep anyway. */
static int32_t pods_in_use(const struct snapshot *snapshot)
{
    const struct measured *measured = &snapshot->facts.measured;
    const struct bound *bounds = snapshot->plan.bounds;
    int32_t pods = bounds[RULE_LOAD].pods -
                   (is_led_by_signal(measured->signals) ? 0 : measured->demand.outlook.spare_pods);

    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        if (bounds[rule].applies && (rule_kind(rule) == RULE_IS_FLOOR || rule == RULE_PIN))
            pods = MAX(pods, bounds[rule].pods);
    return MAX(0, pods);
}

/* A delay that keeps 5 pods where the minimum is 2 is charged 3, which is what ending it would save. */
void waste_note(const struct snapshot *snapshot)
{
    const struct plan *plan = &snapshot->plan;
    const struct pod_counts *pods = &snapshot->pods;
    int32_t running = pods->ready + pods->not_ready - pods->pending - pods->terminating;
    int32_t kept = MIN(running, plan->replicas), demand = plan->bounds[RULE_LOAD].pods;

    waste_pause(snapshot->state, snapshot->facts.now.mono);
    charge(snapshot, RULE_LOAD, MIN(kept, demand) - pods_in_use(snapshot));
    if (kept <= demand)
        return;

    enum rule minimum = plan->rule == RULE_PIN ? RULE_LOAD : highest(plan, true);
    enum rule keeper = rule_kind(plan->rule) == RULE_IS_CEILING ? highest(plan, false) : plan->rule;
    int32_t for_minimum = MIN(kept, plan->bounds[minimum].pods);

    charge(snapshot, minimum, for_minimum - demand);
    charge(snapshot, keeper, kept - for_minimum);
}

void waste_release(struct revision_state *state)
{
    free(state->waste);
    state->waste = NULL;
}

void waste_explain(cJSON *json, const struct revision_state *state, msec now)
{
    const struct waste *waste = state->waste;
    cJSON *array = cJSON_AddArrayToObject(json, "waste");

    cJSON_AddNumberToObject(json, "gpusPerPod",
                            footprint_gpus(state->revision ? state->revision->footprint : NULL));

    for (size_t i = 0; waste && i < waste->count; i++) {
        const struct account *account = &waste->accounts[i];
        cJSON *item = cJSON_CreateObject();

        cJSON_AddStringToObject(item, "rule", account->rule);
        cJSON_AddNumberToObject(item, "podHours", (double)pod_time_at(waste, account, now) / HOUR);
        json_add_integer(item, "podsNow", account->pods);
        cJSON_AddItemToArray(array, item);
    }
}

void waste_put_counters(struct metric_sink *sink, const struct metric_point *revision,
                        const struct revision_state *state, msec now)
{
    const struct waste *waste = state->waste;

    for (size_t i = 0; waste && i < waste->count; i++)
        metric_put_labelled(sink, revision, "rule", waste->accounts[i].rule,
                            in_seconds(pod_time_at(waste, &waste->accounts[i], now)));
}

#include "observe/explain.h"

#include "base/clock.h"
#include "observe/history.h"
#include "observe/pool_report.h"
#include "observe/shortage_report.h"
#include "observe/signal_report.h"
#include "observe/waste.h"
#include "plan/rollout_rules.h"
#include "plan/standby_condition.h"
#include "store/snapshot.h"

#define POOL_PATH "/pool/"
#define SEARCHED_PER_PART 2000
#define REVISIONS_PER_PART 20

enum topic { PLAN, HISTORY, WASTE, TOPIC_COUNT };

struct cursor {
    enum topic topic;
    const char *wanted; /* in the page's target */
    struct bookmark bookmark;
    bool any;
};

static void add_text(cJSON *json, const char *key, struct buf *text)
{
    cJSON_AddStringToObject(json, key, buf_text(text));
    buf_free(text);
}

static void add_time(cJSON *json, const char *key, const struct facts *facts, msec mono)
{
    if (mono < NEVER)
        cJSON_AddStringToObject(json, key, format_timestamp(wall_at(facts->now, mono)).text);
}

static void add_load(cJSON *json, const struct snapshot *snapshot)
{
    const struct facts *facts = &snapshot->facts;

    cJSON_AddStringToObject(json, "metric", signal_name(target_signal(&snapshot->settings)));
    cJSON_AddBoolToObject(json, "known", !facts->measured.load_unknown);
    cJSON_AddNumberToObject(json, "stable", facts->measured.demand.stable);
    cJSON_AddNumberToObject(json, "panic", facts->measured.demand.panic);
    cJSON_AddNumberToObject(json, "target", snapshot->settings.target);
    cJSON_AddNumberToObject(json, "stableWindowSeconds", in_seconds(snapshot->settings.stable_window));
    cJSON_AddNumberToObject(json, "panicWindowSeconds", in_seconds(snapshot->settings.panic_window));
    if (facts->measured.heard != LONG_AGO)
        cJSON_AddNumberToObject(json, "sampleAgeSeconds",
                                in_seconds(facts->now.mono - facts->measured.heard));
    cJSON_AddBoolToObject(json, "panicking", facts->measured.demand.panicking);
    if (facts->measured.demand.panicking)
        add_time(json, "panicUntil", facts, facts->measured.demand.panic_ends);
}

static cJSON *describe_rule(enum rule rule, const struct snapshot *snapshot)
{
    const struct bound *bound = &snapshot->plan.bounds[rule];
    cJSON *json = cJSON_CreateObject();
    struct buf text = {0};

    cJSON_AddStringToObject(json, "rule", rule_name(rule, &snapshot->facts));
    cJSON_AddStringToObject(json, "kind", rule_kind_name(rule_kind(rule)));
    json_add_integer(json, "pods", bound->pods);
    cJSON_AddBoolToObject(json, "decides", rule == snapshot->plan.rule);
    rule_put_reason(&text, rule, &snapshot->facts, bound->pods);
    add_text(json, "reason", &text);
    if (rule_has_source(rule)) {
        rule_put_source(&text, rule, &snapshot->facts);
        add_text(json, "source", &text);
    }
    add_time(json, "until", &snapshot->facts, bound->until);
    return json;
}

static void put_next(struct buf *out, const struct explainer *explainer, const struct snapshot *snapshot)
{
    const struct plan *plan = &snapshot->plan;
    const struct facts *facts = &snapshot->facts;
    enum rule_kind kind = rule_kind(plan->rule);
    msec until = plan->bounds[plan->rule].until;
    const char *wait = snapshot_order(snapshot).waits_for;
    bool verdict = plan->rule == RULE_REPLACED || (plan->rule == RULE_TIMED_OUT && !plan->started);

    if (!snapshot->state->deployment)
        buf_printf(out, "nothing, until the Deployment %s exists", snapshot->state->autoscaler->target.name);
    else if (plan->replicas != facts->replicas)
        buf_printf(out, "%s to %d%s%s", explainer->scales, plan->replicas, wait ? " once " : "",
                   wait ? wait : "");
    else if (until != NEVER)
        buf_printf(out, "%s ends in %s%s", rule_name(plan->rule, facts),
                   format_duration(MAX(0, until - facts->now.mono + SECOND - 1) / SECOND * SECOND).text,
                   kind == RULE_IS_GUARD ? ", a step on the way to 0" : "");
    else if (verdict)
        buf_puts(out, plan->rule == RULE_REPLACED ? "starts again if a Route names it"
                                                  : "stays at 0; deploy a new revision");
    else if (kind == RULE_IS_GUARD)
        buf_puts(out, "goes on to 0 once that has passed");
    else if (plan->rule == RULE_POOL)
        buf_printf(out, "gets more pods when the pool has room; see kpad explain --pool %s",
                   facts->pool.pool);
    else if (plan->rule == RULE_PIN)
        buf_puts(out, "stays until the pin is removed");
    else if (facts->rollout.status.rollout.step == STEP_BLOCKED)
        buf_puts(out, "goes on once its rollout is no longer blocked");
    else if (plan->replicas == 0)
        buf_puts(out, is_unreachable(facts) ? "sleeps until a Route names it" : "wakes at the first request");
    else if (!plan->started)
        buf_puts(out, "starts once enough pods are ready");
    else
        buf_printf(out, "follows the load, every %s",
                   policy_for(facts->settings)->period == SECOND ? "second" : "2 s");
    if (facts->routes.next_change != NEVER && plan->rule != RULE_PIN)
        buf_printf(out, "; the Service's bounds change at %s",
                   format_timestamp(facts->routes.next_change).text);
}

static void add_warnings(cJSON *array, struct conditions conditions)
{
    for (size_t i = 0; i < conditions.count; i++) {
        const struct condition *condition = &conditions.items[i];

        if (!streq(condition->severity, "Warning"))
            continue;

        cJSON *json = cJSON_CreateObject();

        cJSON_AddStringToObject(json, "type", condition->type);
        cJSON_AddStringToObject(json, "reason", condition->reason);
        cJSON_AddStringToObject(json, "message", condition->message);
        cJSON_AddItemToArray(array, json);
    }
}

static void add_rollout(cJSON *parent, const struct facts *facts)
{
    const char *step = rollout_part(facts);
    struct buf text = {0};

    if (!step)
        return;

    cJSON *json = cJSON_AddObjectToObject(parent, "rollout");

    cJSON_AddStringToObject(json, "step", step);
    rollout_put_wait(&text, facts);
    add_text(json, "waitsFor", &text);
}

static void add_standby(cJSON *parent, const struct snapshot *snapshot)
{
    struct notice notice;

    if (!standby_condition(&snapshot->facts, &snapshot->plan, &notice))
        return;

    cJSON *json = cJSON_AddObjectToObject(parent, "standby");

    cJSON_AddStringToObject(json, "reason", notice.condition.reason);
    cJSON_AddStringToObject(json, "message", notice.message);
}

/* A revision that has not been awake shows its policy with nothing learned. */
static void add_policy(cJSON *json, const struct facts *facts)
{
    struct view view = plain_view(facts);
    struct policy_slot blank = {0};
    const struct policy_slot *slot = facts->measured.policy.policy ? &facts->measured.policy : &blank;

    slot_follow(&blank, facts->settings);
    if (slot->policy->explain)
        slot->policy->explain(slot->state, &view, json);
    slot_clear(&blank);
}

static void add_plan(cJSON *json, const struct explainer *explainer, const struct snapshot *snapshot)
{
    const struct facts *facts = &snapshot->facts;
    const struct plan *plan = &snapshot->plan;
    struct buf text = {0};

    cJSON_AddStringToObject(json, "reachability", reachability_name(facts->routes.reachability));
    if (facts->routes.route)
        cJSON_AddStringToObject(json, "route", facts->routes.route);
    json_add_integer(json, "replicas", facts->replicas);
    json_add_integer(json, "readyPods", facts->ready);
    json_add_integer(json, "plannedReplicas", plan->replicas);
    cJSON_AddBoolToObject(json, "activatorInPath", facts->proxy);
    cJSON_AddStringToObject(json, "rule", rule_name(plan->rule, facts));
    plan_put_reason(&text, facts, plan);
    add_text(json, "reason", &text);
    put_next(&text, explainer, snapshot);
    add_text(json, "next", &text);
    add_load(cJSON_AddObjectToObject(json, "load"), snapshot);
    shortage_explain(json, snapshot);
    pool_explain_member(json, explainer->store, snapshot);
    explain_signals(json, facts);
    add_policy(json, facts);
    add_rollout(json, facts);
    add_standby(json, snapshot);
    add_warnings(cJSON_AddArrayToObject(json, "warnings"), snapshot->state->autoscaler->object.conditions);

    cJSON *rules = cJSON_AddArrayToObject(json, "rules");

    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        if (plan->bounds[rule].applies)
            cJSON_AddItemToArray(rules, describe_rule(rule, snapshot));
}

static cJSON *describe(const struct explainer *explainer, enum topic topic, struct revision_state *state)
{
    const struct autoscaler *autoscaler = state->autoscaler;
    cJSON *json = cJSON_CreateObject();
    struct snapshot snapshot;
    bool owned = snapshot_take(&snapshot, explainer->store, state, clock_now());

    cJSON_AddStringToObject(json, "namespace", autoscaler->object.namespace);
    cJSON_AddStringToObject(json, "name", autoscaler->object.name);
    cJSON_AddStringToObject(json, "service", autoscaler->service);
    cJSON_AddBoolToObject(json, "managed", autoscaler->kpa);
    cJSON_AddBoolToObject(json, "owned", owned);
    cJSON_AddStringToObject(json, "owner", explainer->owner_of(explainer->arg, &state->item));
    if (topic == HISTORY)
        history_explain(json, state);
    else if (topic == WASTE)
        waste_explain(json, state, clock_mono());
    else if (owned)
        add_plan(json, explainer, &snapshot);
    return json;
}

/* `wanted` is "", NAME or NAMESPACE/NAME. */
static bool matches(const struct revision_state *state, const char *wanted)
{
    const struct autoscaler *autoscaler = state->autoscaler;
    const char *slash = strchr(wanted, '/'), *name = slash ? slash + 1 : wanted;

    if (!autoscaler || autoscaler->object.deleting)
        return false;
    if (!*wanted)
        return autoscaler->kpa;
    if (slash && strncmp(state->item.key, wanted, (size_t)(name - wanted)) != 0)
        return false;
    for (const struct route_link *link = state->links; link; link = link->next)
        if (streq(link->from->item.name, name))
            return true;
    return streq(state->item.name, name) || streq(autoscaler->service, name);
}

static bool refuse(struct page *page, int status, const char *message)
{
    page->status = status;
    buf_printf(&page->body, "%s\n", message);
    return false;
}

/* Without a name, only the revisions that have a past are listed for it. */
static bool is_asked_for(const struct revision_state *state, const struct cursor *cursor)
{
    bool blank = (cursor->topic == HISTORY && !state->history) || (cursor->topic == WASTE && !state->waste);

    return matches(state, cursor->wanted) && (*cursor->wanted || !blank);
}

static bool read_target(struct cursor *cursor, const char *target)
{
    static const char *const PATHS[TOPIC_COUNT] = {
        [PLAN] = "/explain", [HISTORY] = "/history", [WASTE] = "/waste"};

    for (enum topic topic = 0; topic < TOPIC_COUNT; topic++) {
        const char *rest = has_prefix(target, PATHS[topic]) ? target + strlen(PATHS[topic]) : NULL;

        if (rest && (!*rest || *rest == '/')) {
            *cursor = (struct cursor){.topic = topic, .wanted = *rest ? rest + 1 : rest};
            return true;
        }
    }
    return false;
}

static void put_json(struct buf *out, const char *before, cJSON *json)
{
    buf_puts(out, before);
    json_finish_into(out, json);
}

static bool answer_for_pool(const struct explainer *explainer, struct page *page)
{
    cJSON *pool = pool_explain(explainer->store, page->target + strlen(POOL_PATH), clock_now());

    if (!pool)
        return refuse(page, 404, CONFIG_AUTOSCALER " has no valid pool of that name");
    page->content_type = "application/json";
    put_json(&page->body, "{\"pool\":", pool);
    buf_puts(&page->body, "}\n");
    return false;
}

/* Returns whether the revisions are to follow. */
static bool begin_answer(const struct explainer *explainer, struct page *page)
{
    bool verdict_alone = streq(page->target, "/verdict"), of_pool = has_prefix(page->target, POOL_PATH);

    page->cursor = xcalloc(1, sizeof(struct cursor));
    if (!verdict_alone && !of_pool && !read_target(page->cursor, page->target))
        return refuse(page, 404, "this port serves kpad explain alone");
    if (!explainer->store)
        return refuse(page, 503, "kpad is still reading the cluster; its log says what it waits for");
    if (of_pool)
        return answer_for_pool(explainer, page);
    if (verdict_alone && !explainer->verdict)
        return refuse(page, 404, "only a dry run has a verdict, and this kpad is not one");
    page->content_type = "application/json";
    buf_printf(&page->body, "{\"since\":\"%s\"", format_timestamp(explainer->began).text);
    if (explainer->verdict)
        put_json(&page->body, ",\"verdict\":", verdict_describe(explainer->verdict, clock_mono()));
    buf_puts(&page->body, verdict_alone ? "}\n" : ",\"revisions\":[");
    return !verdict_alone;
}

bool explain_render(void *arg, struct page *page)
{
    const struct explainer *explainer = arg;

    if (!page->cursor && !begin_answer(explainer, page))
        return false;

    struct cursor *cursor = page->cursor;
    struct revision_state *state = bookmark_resume(explainer->store, &cursor->bookmark);

    for (int seen = 0, written = 0; state && seen < SEARCHED_PER_PART && written < REVISIONS_PER_PART;
         state = revision_next(state), seen++) {
        if (!is_asked_for(state, cursor))
            continue;
        put_json(&page->body, cursor->any ? "," : "", describe(explainer, cursor->topic, state));
        cursor->any = true;
        written++;
    }
    if (state)
        cursor->bookmark = bookmark_at(state);
    buf_puts(&page->body, state ? "\n" : "]}\n");
    return state;
}

#include "plan/rules.h"

#include "plan/descent.h"
#include "plan/giving_up.h"
#include "plan/holds.h"
#include "plan/limits.h"
#include "plan/pool_rules.h"
#include "plan/rollout_rules.h"
#include "plan/signal_rules.h"
#include "plan/words.h"
#include "tracker/signal_set.h"

/* Beside the settings. */
enum { NO_SOURCE = SETTING_COUNT, FROM_ROUTE };

static const struct {
    const char *name;
    enum rule_kind kind;
    int source;
    rule_fn *bound;
    words_fn *put; /* one of these two */
    const char *text;
} RULES[RULE_COUNT] = {
#define PUT(function) function, NULL
#define TEXT(text) NULL, text
#define RULE(identifier, name, kind, stage, source, function, words) \
    {name, RULE_IS_##kind, source, function, words},
#include "plan/rules.def"
#undef RULE
};

enum rule_kind rule_kind(enum rule rule)
{
    return RULES[rule].kind;
}

const char *rule_kind_name(enum rule_kind kind)
{
    static const char *const NAMES[] = {
        [RULE_IS_DEMAND] = "demand", [RULE_IS_HOLD] = "hold",       [RULE_IS_FLOOR] = "floor",
        [RULE_IS_GUARD] = "guard",   [RULE_IS_CEILING] = "ceiling", [RULE_IS_OVERRIDE] = "override",
    };

    return NAMES[kind];
}

struct bound rule_bound(enum rule rule, const struct facts *facts)
{
    return RULES[rule].bound(facts);
}

static const struct share *share_behind(enum rule rule, const struct facts *facts)
{
    if (RULES[rule].source != FROM_ROUTE)
        return NULL;
    return RULES[rule].kind == RULE_IS_FLOOR     ? &facts->routes.min
           : RULES[rule].kind == RULE_IS_CEILING ? &facts->routes.max
                                                 : &facts->routes.pin;
}

const char *rule_name(enum rule rule, const struct facts *facts)
{
    const struct share *share = share_behind(rule, facts);
    const char *by_policy = policy_for(facts->settings)->rule;

    if (rule == RULE_LOAD && is_led_by_signal(facts->measured.signals))
        return "signal";
    if (rule == RULE_LOAD)
        return facts->measured.demand.allowed == 0 ? "idle"
               : by_policy                         ? by_policy
               : facts->measured.demand.panicking  ? "panic"
                                                   : signal_name(target_signal(facts->settings));
    return share && share->scheduled ? "service-scale-schedule" : RULES[rule].name;
}

void rule_put_reason(struct buf *out, enum rule rule, const struct facts *facts, int32_t pods)
{
    if (RULES[rule].put)
        RULES[rule].put(out, &(struct ruling){RULES[rule].name, pods, share_behind(rule, facts), facts});
    else
        buf_puts(out, RULES[rule].text);
}

bool rule_has_source(enum rule rule)
{
    return RULES[rule].source != NO_SOURCE;
}

void rule_put_source(struct buf *out, enum rule rule, const struct facts *facts)
{
    const struct share *share = share_behind(rule, facts);
    bool from_route = RULES[rule].source == FROM_ROUTE;

    if (from_route && share->revision)
        buf_printf(out, "annotation on Revision %s, for Route %s", share->revision, share->route);
    else if (from_route)
        buf_printf(out, "annotation on Route %s", share->route);
    else if (rule == RULE_LOAD && is_led_by_signal(facts->measured.signals))
        settings_put_source(out, facts->settings, SET_SIGNALS);
    else if (rule == RULE_LOAD)
        settings_put_source(out, facts->settings, policy_for(facts->settings)->source);
    else
        settings_put_source(out, facts->settings, (enum setting)RULES[rule].source);
}

#include "scaling/rules.h"

#include "scaling/budget.h"
#include "scaling/descent.h"
#include "scaling/giving_up.h"
#include "scaling/holds.h"
#include "scaling/limits.h"
#include "scaling/rollout.h"
#include "scaling/rollout_words.h"
#include "scaling/room.h"
#include "scaling/signal_rules.h"
#include "scaling/signal_set.h"
#include "scaling/words.h"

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
#define RULE(identifier, name, kind, source, function, words) {name, RULE_IS_##kind, source, function, words},
#include "scaling/rules.def"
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
    return RULES[rule].kind == RULE_IS_FLOOR     ? &facts->standing.min
           : RULES[rule].kind == RULE_IS_CEILING ? &facts->standing.max
                                                 : &facts->standing.pin;
}

const char *rule_name(enum rule rule, const struct facts *facts)
{
    const struct share *share = share_behind(rule, facts);

    if (rule == RULE_LOAD && is_led_by_signal(facts))
        return "signal";
    if (rule == RULE_LOAD)
        return facts->demand.allowed == 0 ? "idle"
               : facts->goal              ? "wait-goal"
               : facts->demand.panicking  ? "panic"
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
    else if (rule == RULE_LOAD && is_led_by_signal(facts))
        settings_put_source(out, facts->settings, SET_SIGNALS);
    else if (rule == RULE_LOAD && facts->goal)
        settings_put_source(out, facts->settings, SET_WAIT_GOAL);
    else
        settings_put_source(out, facts->settings, (enum setting)RULES[rule].source);
}

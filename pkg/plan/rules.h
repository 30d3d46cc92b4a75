/* The rules that a plan is made of. rules.def has one row for each. */
#pragma once

#include "base/buf.h"
#include "plan/bound.h"

enum rule {
#define RULE(identifier, ...) RULE_##identifier,
#include "plan/rules.def"
#undef RULE
    RULE_COUNT
};

enum rule_kind {
    RULE_IS_DEMAND,
    RULE_IS_HOLD,
    RULE_IS_FLOOR,
    RULE_IS_GUARD,
    RULE_IS_CEILING,
    RULE_IS_OVERRIDE
};

/* When a rule is asked, in this order. rules.def says what each stage is for. */
enum rule_stage {
    STAGE_LOAD,
    STAGE_HOLD,
    STAGE_DOUBT,
    STAGE_ALONGSIDE,
    STAGE_FLOOR,
    STAGE_STILL_ACTIVE,
    STAGE_INACTIVE,
    STAGE_OWN_MAX,
    STAGE_SHARED_MAX,
    STAGE_PIN,
    STAGE_ROOM,
    STAGE_FREEZE,
    STAGE_GIVING_UP,
};

/* Inline, since a plan asks it of each rule in each stage. */
static inline enum rule_stage rule_stage(enum rule rule)
{
    static const enum rule_stage STAGES[] = {
#define RULE(identifier, name, kind, stage, ...) STAGE_##stage,
#include "plan/rules.def"
#undef RULE
    };

    return STAGES[rule];
}

enum rule_kind rule_kind(enum rule rule);
const char *rule_kind_name(enum rule_kind kind); /* static */
struct bound rule_bound(enum rule rule, const struct facts *facts);

/* The rule's name in logs, metrics and JSON. Static. */
const char *rule_name(enum rule rule, const struct facts *facts);
/* Appends why a rule that applies names these pods, such as "concurrency 18.2 over a target of 4". */
void rule_put_reason(struct buf *out, enum rule rule, const struct facts *facts, int32_t pods);
/* Whether a setting is behind the rule; and if so, appending where its value came from. */
bool rule_has_source(enum rule rule);
void rule_put_source(struct buf *out, enum rule rule, const struct facts *facts);

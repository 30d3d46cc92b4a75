/* A plan in words. */
#pragma once

#include "base/buf.h"
#include "scaling/plan.h"

/* The rule's name in logs, metrics and JSON: the setting behind it, where there is one. Static. */
const char *rule_name(enum rule rule, const struct facts *facts);
const char *rule_kind_name(enum rule_kind kind);
/* Appends what a rule that applies says, such as "concurrency 18.2 over a target of 4". */
void rule_put_reason(struct buf *out, enum rule rule, const struct facts *facts, const struct plan *plan);
/* Appends where its setting came from. Returns false if it has none. */
bool rule_put_source(struct buf *out, enum rule rule, const struct facts *facts);
/* Appends why the plan has these replicas: the deciding rule, its source and its end. */
void plan_put_reason(struct buf *out, const struct facts *facts, const struct plan *plan);

/* What people are told of pools. Only the log, the history and `explain` name another namespace's Services.
 */
#pragma once

#include "observe/metric_sink.h"
#include "observe/notify.h"
#include "store/snapshot.h"

/* Says, once, for whom a revision makes way. */
void pool_notify(struct notifier *notifier, const struct snapshot *snapshot);
/* Returns whether some minimums do not fit, and logs that unless it was so before. */
bool pool_warn_of_minimums(const struct pool_spec *spec, const struct ledger *ledger, bool was_so);

/* Adds "pool" to the explanation of a member. */
void pool_explain_member(cJSON *json, const struct store *store, const struct snapshot *snapshot);
/* The whole of one pool, or NULL if there is none of that name. The caller deletes it. */
cJSON *pool_explain(const struct store *store, const char *name, struct instant now);

void pool_put_metrics(struct metric_sink *sink, const struct store *store);

/* What a dry run has found so far: how often its plans agreed with the cluster, and where they did not. */
#pragma once

#include "store/snapshot.h"

/* Decisions in a row that differed from the cluster in one direction. Zeroed, there are none. */
struct dispute {
    msec since;
    int32_t gap; /* the pods that the last of them had beyond the cluster's; may be negative */
    /* What has not been counted, as it may yet prove to be a matter of timing. */
    uint32_t decisions;
    msec pod_time;
};

/* Two autoscalers decide at different moments, so only a difference that outlasts two decisions is real. */
#define DIFFERENCE_PATIENCE (2 * DECISION_PERIOD + SECOND)

struct verdict;

struct verdict *verdict_new(msec now);
void verdict_free(struct verdict *verdict); /* accepts NULL */

/* Counts one decision, which stands for DECISION_PERIOD. `dispute` is the revision's own. */
void verdict_count(struct verdict *verdict, struct dispute *dispute, const struct snapshot *snapshot);

/* In its place, for one that has fewer pods than the cluster, perhaps only for want of the activators'
 * reports. */
void verdict_set_apart(struct verdict *verdict, struct dispute *dispute, const struct snapshot *snapshot);
/* The caller owns the result. Its "summary" and that of each difference are sentences. */
cJSON *verdict_describe(const struct verdict *verdict, msec now);
void verdict_log(const struct verdict *verdict, msec now);

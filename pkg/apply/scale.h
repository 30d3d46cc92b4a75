/* Writes a Deployment's replicas. */
#pragma once

#include "apply/writer.h"

/* Asks for a write if the Deployment differs from the plan, and that is due. */
void scale_sync(struct writer *writer, const struct snapshot *snapshot);
/* After scale_sync, the time from which the plan's replicas may be written. It is never far off. */
msec scale_due_at(const struct snapshot *snapshot);
/* The replicas that the status shall tell other replicas of, or UNSTATED. */
int32_t scale_announcement(const struct snapshot *snapshot);
/* The `answered` of any handler that writes replicas. */
bool scale_answered(struct write_context *context, struct work_item *item, const struct write *write,
                    const struct kube_reply *reply);

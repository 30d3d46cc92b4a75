/* Writes a Deployment's replicas. */
#pragma once

#include "apply/writer.h"

/* Asks for a write if the Deployment differs from the plan, and that is due. */
void scale_sync(struct writer *writer, const struct snapshot *snapshot);
/* Fills in a write of these replicas for the plan's rule. Takes the text of `reason`. */
void scale_compose(const struct write_context *context, const struct snapshot *snapshot, int32_t replicas,
                   struct buf *reason, struct write *write);
/* The `answered` of any handler that writes replicas. */
bool scale_answered(struct write_context *context, struct work_item *item, const struct write *write,
                    const struct kube_reply *reply);

/* Writes a PodAutoscaler's status. */
#pragma once

#include "apply/writer.h"

/* Asks for a write if the status differs from the plan. */
void status_sync(struct writer *writer, const struct snapshot *snapshot);

/* Fills in ScalePinned for a Service that is held at `total` pods until that wall time, or NEVER. */
const struct condition *status_pin_notice(struct notice *notice, int32_t total, msec ends);

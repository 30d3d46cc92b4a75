/* The PodAutoscaler's status: what it says, and writing what it shall say. */
#pragma once

#include "controller/view.h"

#define REASON_NOT_OWNED "NotOwned"

enum activity status_activity(const struct autoscaler *autoscaler);
/* Asks for a write if the status differs from the plan. */
void status_sync(const struct view *view);

struct pin_notice {
    struct condition condition;
    char message[160];
};

/* Fills in ScalePinned for a Service that is held at `total` pods until that wall time, or NEVER. */
const struct condition *status_pin_notice(struct pin_notice *notice, int32_t total, msec ends);

/* What a pod works on at once, by a signal that counts the requests which wait inside the application. */
#pragma once

#include "policy/policy.h"

/* Zeroed, no queue has shown. */
struct own_queue {
    double slots;   /* of one pod; or 0 */
    double waiting; /* in the second before */
    double unqueued_for;
};

/* Call it for each second with a reading and a ready pod. `held` is the requests in all pods. */
void own_queue_observe(struct own_queue *own, const struct observation *seen, double held, int32_t ready);

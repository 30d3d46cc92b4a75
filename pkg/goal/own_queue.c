#include "goal/own_queue.h"

/* How fast the slots that a signal shows follow a reading. Falling faster chases noise, and costs pods. */
#define SLOTS_RISE 0.2
#define SLOTS_FALL 0.05
/* They double in this time while pods are so well used, and no queue has shown for a while. Higher values
 * keep too many pods for longer, and lower ones overshoot. */
#define SLOTS_DOUBLING 300.0
#define WELL_USED 0.4
#define QUIET_SECONDS 60.0

/* What a pod works on, if `queue` requests wait in the sampled pods. The fullest have them: of 9, 6 and 1,
 * with 7 waiting, it is 4. Their mean would fall with each pod that is added, and invite the next. */
static double level_below(const struct pod_loads *pods, double queue)
{
    double level = 0;

    for (int i = 0; i < pods->count; i++) {
        double held = 0, fuller = 0;

        for (int other = 0; other < pods->count; other++)
            if (pods->held[other] >= pods->held[i]) {
                held += pods->held[other];
                fuller++;
            }
        level = fmax(level, (held - queue) / fuller);
    }
    return level;
}

/* A signal shows one moment, and what pods hold is a mean, so it takes two readings that agree. Too low a
 * figure would keep so many pods that nothing corrects it, so it rises while well-used pods have no queue. */
void own_queue_observe(struct own_queue *own, const struct observation *seen, double held, int32_t ready)
{
    double now = seen->own_queue, earlier = own->waiting, queue = (now + earlier) / 2;
    double mean = (held - queue) / ready, *slots = &own->slots;
    double fullest = fmax(fmax(1, mean), seen->pods ? level_below(seen->pods, queue) : 0);

    own->waiting = now;
    own->unqueued_for = fmin(now, earlier) >= 1 ? 0 : own->unqueued_for + 1;
    if (own->unqueued_for == 0 && *slots == 0)
        *slots = fullest;
    if (*slots == 0)
        return;
    *slots += fmax(0, (queue == 0 ? fullest : mean) - *slots) * SLOTS_RISE;
    if (own->unqueued_for == 0)
        *slots -= fmax(0, *slots - fullest) * SLOTS_FALL;
    else if (own->unqueued_for > QUIET_SECONDS && ready > 1 && mean > WELL_USED * *slots)
        *slots *= exp2(1 / SLOTS_DOUBLING);
}

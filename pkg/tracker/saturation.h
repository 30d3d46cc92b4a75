/* The request rate at which a pod drives one signal past its target.
 *
 * A signal such as a queue is zero whenever the pods suffice, so it cannot say how few would do. Left to it,
 * a revision shrinks until requests pile up, grows, and shrinks again. So each overload is measured, and the
 * revision does not shrink back into it. */
#pragma once

#include "load/load.h"
#include "load/series.h"
#include "policy/view.h"

/* Zeroed, it knows nothing. Rates are in requests a second. */
struct saturation {
    double limit;   /* for one pod; 0 until an overload has been measured. It rises as that is forgotten */
    msec doubling;  /* of the limit */
    double rate;    /* of the whole revision: the stable average, with its dips evened out */
    double usual;   /* what one pod has carried lately while the signal was below its target */
    bool is_queue;  /* the signal has fallen by much more than the load on each pod */
    bool inherited; /* the limit is a sibling's */

    msec at, shrunk_at;
    int32_t ready;
    enum { SIGNAL_CALM, SIGNAL_OVERLOADED, SIGNAL_RECOVERING } phase;
    struct overload {
        int32_t ready; /* when it began */
        bool follows_shrinking;
        double pod_seconds, arrived, piled_up;
    } overload;
};

/* Call it at each decision. `fill` is the signal's value over its target, on the average pod. `requests` are
 * the tracker's series. */
void saturation_note(struct saturation *saturation, const struct view *view, struct averages fill,
                     struct series requests[SIGNAL_COUNT]);
/* The fewest pods that stay within the limit; 0 unless the signal has behaved like a queue. */
int32_t saturation_pods(const struct saturation *saturation);

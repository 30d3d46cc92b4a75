/* What a revision's pods can do, and where its requests wait: at the activators, or inside the pods. */
#pragma once

#include "goal/capacity.h"
#include "goal/own_queue.h"
#include "goal/pace.h"
#include "goal/waits.h"
#include "policy/policy.h"

/* Zeroed, it knows nothing. */
struct serving {
    struct pace pace;
    struct capacity capacity;
    struct waits waits;
    struct own_queue own_queue;
    double held;    /* by the pods, in the second before */
    double in_pods; /* by the scrape before */

    /* As of the latest second. */
    struct terms terms;
    bool hides_queue;     /* a pod lets in more requests than it works on */
    bool queues_in_pods;  /* each pod has a queue of its own, so new pods do not take what waits */
    double queues;        /* otherwise, the activators that the pods are divided among */
    double waiting, late; /* requests; those that became late in it */
};

struct serving_sample {
    const struct view *view;
    const struct observation *seen;
    const struct second *before, *now;
    double usual_busy; /* the slots that the load takes on average */
};

void serving_observe(struct serving *serving, struct serving_sample sample);
/* The share of requests that would be late on these pods in queues that totals for a second do not show. */
double serving_unseen_share(const struct serving *serving, double busy, double pods);

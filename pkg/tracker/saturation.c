#include "tracker/saturation.h"

#include "policy/demand.h"

/* The limit is this share of what an overloaded pod finished, like Knative's default utilization. Nearer to 1
 * saves pods, but uneven arrivals then queue: at 75%, a sixth of the requests to three small pods still
 * waited. */
#define HEADROOM 0.7
/* Requests pile up if less than this share of them is finished. */
#define KEEPING_UP 0.8
/* Fewer answers than this measure nothing, and would make the limit far too low. */
#define FEWEST_ANSWERS 10
/* A limit that is too low costs pods until it is forgotten, and forgetting a right one costs an overload. The
 * headroom lasts half a doubling, so an hour at first. Each relapse makes that four times as long. */
#define FIRST_DOUBLING (2 * HOUR)
#define LONGEST_DOUBLING (32 * HOUR)
/* A hold cannot bring a pod back, so a chance dip of the rate must not remove one. The highest rate fades
 * with this half-life, and counts for at most twice the present one. A real fall is followed that much later.
 */
#define RATE_HALF_LIFE (2 * MINUTE)
/* How long a scale-down is blamed for an overload, and how far back `usual` looks. */
#define LATELY (5 * MINUTE)

static void measure(struct overload *overload, int32_t pods, msec since, msec now,
                    const struct series requests[SIGNAL_COUNT])
{
    const struct window *in_flight = &requests[SIGNAL_CONCURRENCY].stable;

    /* The present second is not over, so it is left for the next call. */
    for (int64_t second = since / SECOND; second < now / SECOND; second++) {
        double more = window_at(in_flight, second) - window_at(in_flight, second - 1);

        if (isnan(more))
            continue;
        overload->pod_seconds += pods;
        overload->arrived += window_at(&requests[SIGNAL_RPS].stable, second);
        overload->piled_up += more;
    }
}

/* One pod gets 54 requests in 12 s, and 30 of them pile up. It finished 2 a second, so the limit is 1.4, and
 * a rate of 4.5 keeps 4 pods. Pods that stall finish nothing, so what they usually carry counts as well. */
static void learn(struct saturation *saturation)
{
    const struct overload *overload = &saturation->overload;
    double finished = fmax(overload->arrived - overload->piled_up, fmin(overload->arrived, FEWEST_ANSWERS));
    bool relapse = saturation->limit > 0 && !saturation->inherited && overload->follows_shrinking;

    /* Otherwise the requests became heavier, not more, and their rate foretells nothing. */
    if (finished <= 0 || !(overload->follows_shrinking || finished < KEEPING_UP * overload->arrived))
        return;
    saturation->limit = HEADROOM * fmax(finished / overload->pod_seconds, saturation->usual);
    saturation->doubling = relapse ? MIN(4 * saturation->doubling, LONGEST_DOUBLING) : FIRST_DOUBLING;
    saturation->is_queue &= !saturation->inherited;
    saturation->inherited = false;
}

/* Or else each deploy would shrink into the overload again, to measure it for itself. */
static void inherit(struct saturation *saturation, double limit)
{
    saturation->limit = limit;
    saturation->doubling = FIRST_DOUBLING;
    saturation->is_queue = saturation->inherited = true;
}

static void age(struct saturation *saturation, double elapsed, double rate)
{
    saturation->rate = fmin(2 * rate, fmax(rate, saturation->rate * pow(0.5, elapsed / RATE_HALF_LIFE)));
    if (saturation->limit > 0)
        saturation->limit *= pow(2, elapsed / (double)saturation->doubling);
}

/* A signal that follows the load needs no memory: at half the load of an overload, it is near half its
 * target. A queue is far below that. */
static void note_calm(struct saturation *saturation, double elapsed, double carried, double fill)
{
    saturation->usual += (carried - saturation->usual) * fmin(1, elapsed / LATELY);
    if (saturation->limit <= 0)
        return;
    saturation->limit = fmax(saturation->limit, HEADROOM * carried);
    saturation->is_queue |= 2 * fill < HEADROOM * carried / saturation->limit;
}

void saturation_note(struct saturation *saturation, const struct view *view, struct averages fill,
                     struct series requests[SIGNAL_COUNT])
{
    msec now = view->now.mono, since = saturation->at ? saturation->at : now;
    double rate = series_averages(&requests[SIGNAL_RPS], view->settings, now).stable;
    int32_t pods = MAX(view->ready, saturation->ready); /* those that left may have worked until now */
    bool measured = fill.sampled && view->ready > 0, over = measured && fill.panic > 1;

    if (saturation->limit == 0 && view->siblings_pod_rps > 0)
        inherit(saturation, view->siblings_pod_rps);
    age(saturation, (double)(now - since), rate);
    if (view->ready < saturation->ready)
        saturation->shrunk_at = now;
    saturation->at = now;
    saturation->ready = view->ready;

    if (saturation->phase == SIGNAL_CALM && over) {
        saturation->phase = SIGNAL_OVERLOADED;
        saturation->overload = (struct overload){.ready = view->ready,
                                                 .follows_shrinking = saturation->shrunk_at &&
                                                                      now < saturation->shrunk_at + LATELY};
    }
    if (saturation->phase == SIGNAL_OVERLOADED && over && view->ready <= saturation->overload.ready) {
        measure(&saturation->overload, pods, since, now, requests);
    } else if (saturation->phase == SIGNAL_OVERLOADED) { /* new pods are not full, so they would blur it */
        learn(saturation);
        saturation->phase = SIGNAL_RECOVERING;
    } else if (measured && !over && fill.stable <= 1) {
        saturation->phase = SIGNAL_CALM;
        note_calm(saturation, (double)(now - since), rate / view->ready, fill.panic);
    }
}

int32_t saturation_pods(const struct saturation *saturation)
{
    return saturation->is_queue ? pods_for(saturation->rate, saturation->limit) : 0;
}

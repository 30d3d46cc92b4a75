/* Spends the share of requests that a goal allows to be late. It sets the price of a late request in
 * pod-seconds, and a pod runs when the late requests that it prevents cost more than it does. One price at
 * all hours is the cheapest way to meet a goal, so the price moves slowly: up while too many requests are
 * late, else down. The *debt* is the logarithm of that factor. */
#pragma once

#include <stdbool.h>

#define LEAST_DEBT (-3.0)
#define MOST_DEBT 4.0

struct late_tally {
    double requests, late;
};

/* Zeroed, it has seen no request. */
struct allowance {
    double seconds, pod_seconds, requests; /* over hours, without disturbances */
    struct late_tally lasting;             /* over hours */
    struct late_tally recent;              /* over minutes */
    double recent_blocked; /* of those, the ones that were late for pods that could not be had */
    double debt;
};

struct spending {
    double seconds, pods;
    double arrivals, late, burstiness;
    bool blocked;   /* pods were wanted, and could not be had */
    bool disturbed; /* this is no usual time, and says nothing about what requests cost */
    bool excused;   /* a higher price would have changed nothing */
};

/* `allowed` is the share of requests that may be late. */
void allowance_spend(struct allowance *allowance, struct spending spending, double allowed);
double allowance_price(const struct allowance *allowance, double allowed);

static inline double late_share(struct late_tally tally)
{
    return tally.late < tally.requests ? tally.late / tally.requests : tally.late > 0;
}

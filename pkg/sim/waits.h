/* How long requests waited for a pod, in a few figures. */
#pragma once

#include <cjson/cJSON.h>

#include "base/mem.h"
#include "base/times.h"

struct waits {
    msec p50, p99, longest; /* a percentile is the shortest wait that this share of requests did not exceed */
    double over_one_second; /* a share from 0 to 1 */
};

/* Without requests, every figure is 0. */
struct waits waits_summarize(const msec *each, size_t count);
double waits_share_over(const msec *each, size_t count, msec limit);

/* Adds the member "waits", with times in seconds. */
void waits_add_json(cJSON *object, const struct waits *waits);
struct time_text format_wait(msec wait);     /* 0s, 250ms, 1.25s, 21.5s */
struct time_text format_share(double share); /* 0%, <0.01%, 0.25%, 31.4% */

/* Asks every pod once, on connections of its own, so that no answer is older than the question. */
#pragma once

#include "stats/pod_sample.h"

struct census;

/* Copies the pods. `*handle` points to the census until it ends, and is NULL by the time `done` is called. */
void census_start(struct census **handle, const struct pod_sample *pods, bool through_service,
                  census_fn *done, void *arg);
void census_cancel(struct census *census); /* accepts NULL */

/* Asks every pod once, on connections of its own, so that no answer is older than the question. */
#pragma once

#include "stats/pod_sample.h"

struct scrape_all;

/* Copies the pods. `*handle` points to the scrape until it ends, and is NULL by the time `done` is called. */
void scrape_all_start(struct scrape_all **handle, const struct pod_sample *pods, bool through_service,
                      scrape_all_fn *done, void *arg);
void scrape_all_cancel(struct scrape_all *all); /* accepts NULL */

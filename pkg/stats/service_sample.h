/* Samples a revision's pods through its private Service, where a mesh hides them. Each request lands on a pod
 * of the mesh's choosing, so it asks until enough different ones have answered. */
#pragma once

#include "stats/tally.h"

struct service_sample;

/* `tally` takes the failures as they happen. `settled` says that the round has no request left to wait for,
 * and may free the sample. */
struct service_sample *service_sample_new(const struct scrape_target *target, struct tally *tally,
                                          void (*settled)(void *arg), void *arg);
void service_sample_free(struct service_sample *sample); /* accepts NULL */

/* Requests of earlier rounds go on, and their answers count in this one. */
void service_sample_begin(struct service_sample *sample, size_t pods, msec window);
/* Adds to the tally the answers since it was last called, preferring those of old pods. */
void service_sample_collect(struct service_sample *sample);

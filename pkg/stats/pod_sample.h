/* Samples a revision's pods directly. Each round draws afresh, so no pod is favoured, and pods keep their
 * connections between the rounds that draw them. */
#pragma once

#include "stats/tally.h"

struct pod;

/* Set the first four members, and zero the rest. */
struct pod_sample {
    const struct scrape_target *target;
    struct tally *tally;        /* takes the failures as they happen */
    void (*settled)(void *arg); /* the round has no request left to wait for */
    void *arg;

    struct pod **pods; /* in a round: those drawn, then the other old ones, then the other young ones */
    size_t count, old, drawn, draws_max, awaited;
};

/* With no pods, the sample holds no memory. */
void pod_sample_set_pods(struct pod_sample *sample, const struct scrape_pod *pods, size_t count);
void pod_sample_begin(struct pod_sample *sample, msec window);
/* Adds to the tally each answer that no round has had yet, and the last one of each pod that is late. */
void pod_sample_collect(struct pod_sample *sample);
void pod_sample_hang_up(struct pod_sample *sample); /* closes every connection, and keeps the pods */

const char *pod_name(const struct pod *pod);
const union address *pod_address(const struct pod *pod);

/* Merges what the activators report and what the pods show into one load for each second.
 *
 * Each source states a level, which stands until it states another. So a sample that comes late, early or
 * twice is neither a gap nor extra load. Only the time of arrival counts, never a sender's clock. */
#pragma once

#include "load/load.h"

struct meter_sender;

/* A zeroed meter has heard nothing. */
struct meter {
    struct meter_sender *senders; /* owned */
    uint16_t sender_count;
    bool activator_leaving; /* or gone from the path: the pods' total then stands, however it arrived. The
                               owner sets it */
    bool pods_heard;
    bool sender_lapsed; /* since the last word on the pods, an activator fell silent in the middle of load */
    uint8_t unreported_rounds;   /* in a row, in which the pods served more than the activators told of */
    struct load direct, proxied; /* the pods' load that did not, and did, pass an activator */
    double reported_peak;        /* the most requests in flight that the activators have lately reported */
    int64_t reported_peak_second;
};

void meter_free(struct meter *meter);
/* `id` is any number that tells the activators apart. */
void meter_report(struct meter *meter, int64_t second, uint64_t id, struct load load);
/* `total` includes `proxied`. */
void meter_scrape(struct meter *meter, int64_t second, struct load total, struct load proxied);
/* The pods' last level stops counting: they are gone, or the activators speak for them. */
void meter_forget_pods(struct meter *meter);
/* Returns false, and a zero load, when no source is speaking. */
bool meter_read(struct meter *meter, int64_t second, struct load *load);

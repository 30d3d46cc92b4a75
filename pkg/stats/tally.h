/* What the ways of scraping share: the request, the judging of an answer, and the sum of the answers. */
#pragma once

#include "net/http.h"
#include "net/socket.h"
#include "stats/scrape.h"
#include "stats/wire.h"

#define SCRAPE_TIMEOUT (3 * SECOND)
#define SCRAPE_CONTENT_TYPE "application/protobuf"

/* The revision that is scraped. */
struct scrape_target {
    struct scrape_context *context;
    char *host; /* service.namespace */
};

/* Zero-initialise it. */
struct tally {
    struct queue_load sum;
    double held[SAMPLE_MAX]; /* of the first answers */
    size_t answers;
    char *error; /* the first failure */
    bool timed_out;
    bool beyond_mesh; /* some failure was not what a mesh gives for a pod that it hides */
};

size_t sample_size(size_t pods);
int scrape_port(const struct scrape_context *context);
char *scrape_request(const struct scrape_target *target, const union address *pod); /* the caller frees it */

struct scrape_reply {
    const char *error; /* if set, there is nothing else */
    int status;
    struct span content_type, body;
    bool body_cut;
};

struct scrape_reply scrape_reply_from(const struct http_message *response, const char *error);
/* Counts the request. Fills `stat`, or else notes the failure of `pod` (NULL for the Service). */
bool tally_judge(struct tally *tally, const struct scrape_target *target, const union address *pod,
                 const struct scrape_reply *reply, struct pod_stat *stat);
void tally_time_out(struct tally *tally, const struct scrape_target *target, const union address *pod);
void tally_add(struct tally *tally, const struct queue_load *load);

bool may_fall_back(const struct scrape_context *context); /* from the pods to the Service */
/* Whether to try the Service, because a mesh refused every request for a pod. */
bool tally_blames_mesh(const struct tally *tally, const struct scrape_context *context);
/* Borrows the tally's error. `began` is from clock_mono_seconds. */
struct scrape_result tally_result(const struct tally *tally, size_t pods, double began);
void tally_clear(struct tally *tally);

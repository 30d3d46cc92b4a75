/* The advice for a whole cluster, and the words that its text, JSON and HTML have in common. */
#pragma once

#include "advise/advice.h"

struct cluster_advice {
    struct advice *services;
    size_t count;
    const struct advice_options *options;
    const char *source;          /* the server's address, without a password */
    int64_t since, until;        /* Unix time */
    int32_t step;                /* in seconds */
    double price, gpu_price;     /* of an hour of a pod, and of a GPU on top of that; 0 if not given */
    struct assignments warnings; /* Prometheus's */
};

/* The largest saving first. */
void cluster_advice_rank(struct cluster_advice *cluster);

struct usage {
    double pod_hours, gpu_hours, cost;
};

struct totals {
    size_t services;
    struct usage before, after; /* a Service without advice stays as it is */
};

/* Of the Services with that verdict, or of all for VERDICT_COUNT. */
struct totals cluster_totals(const struct cluster_advice *cluster, enum verdict verdict);

const char *verdict_name(enum verdict verdict); /* for programs */
const char *verdict_heading(enum verdict verdict, bool stock);

/* These append sentences, each of which ends its line. Only the first is of one line. */
void put_scope(struct buf *out, const struct cluster_advice *cluster);
void put_totals(struct buf *out, const struct cluster_advice *cluster);
void put_assumptions(struct buf *out, const struct cluster_advice *cluster);
void put_warnings(struct buf *out, const struct cluster_advice *cluster);
void put_basis(struct buf *out, const struct advice *advice);

struct time_text format_amount(double amount); /* 0, 0.25, 12.5, 1,340 */

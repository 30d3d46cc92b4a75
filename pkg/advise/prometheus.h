/* A client of Prometheus's HTTP API. Its calls block, so each thread has its own, and the daemon none. */
#pragma once

#include "base/json.h"
#include "sim/assignments.h"

struct prometheus;

/* Borrowed by every client that is made from it. */
struct prometheus_options {
    const char *url;            /* what comes before /api/v1, without a slash at its end */
    const char *ca_file;        /* NULL for the system's authorities */
    struct assignments headers; /* each as "Name: value" */
};

struct prometheus *prometheus_new(const struct prometheus_options *options);
void prometheus_free(struct prometheus *prometheus);

/* The times first, first + step and so on, up to last; all in Unix time. */
struct grid {
    int64_t first, last, step;
};

/* `labels` is an object, which is borrowed. `value` may be NAN or infinite. */
typedef void sample_fn(void *arg, const cJSON *labels, double time, double value);

/* Evaluates an expression at each time, in as many requests as the server's limits demand. */
bool prometheus_query_range(struct prometheus *prometheus, const char *query, struct grid grid,
                            sample_fn *sample, void *arg, struct err *err);
/* At one time. The result may be a range vector, whose samples come series by series. */
bool prometheus_query(struct prometheus *prometheus, const char *query, int64_t time, sample_fn *sample,
                      void *arg, struct err *err);
/* An array of the names of the metrics that match, which the caller deletes; or NULL. */
cJSON *prometheus_metric_names(struct prometheus *prometheus, const char *selector, struct grid grid,
                               struct err *err);

/* Adds what the server said of answers that may be incomplete. The list takes each once, and only a few. */
void prometheus_pass_warnings(const struct prometheus *prometheus, struct assignments *warnings);

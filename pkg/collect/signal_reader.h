/* Reads a revision's signals from its own ready pods: from their pages, and from metrics.k8s.io. Private to
 * this package. */
#pragma once

#include "collect/options.h"

/* The one list of pod metrics, which runs only while a reader needs it. Zero-initialise it. */
struct shared_usage {
    struct pod_metrics *metrics;
    size_t readers;
};

struct signal_reader;

/* Makes, keeps, replaces or frees the reader to suit the snapshot, whose facts the tracker has followed. NULL
 * for a revision without signals. */
struct signal_reader *signal_reader_follow(struct signal_reader *reader,
                                           const struct collector_options *options,
                                           struct shared_usage *usage, const struct snapshot *snapshot);
void signal_reader_free(struct signal_reader *reader); /* accepts NULL */

/* Gives the tracker the latest value of each signal. Accepts NULL. */
void signal_reader_sample(struct signal_reader *reader);

/* What the collector, and each part of it, works with. */
#pragma once

#include "observe/notify.h"
#include "stats/scraper.h"

/* All that it points to must outlive the collector. */
struct collector_options {
    struct store *store;
    struct kube *kube; /* for metrics.k8s.io */
    struct notifier *notifier;
    struct counters *counters;
    struct scrape_context *scraping;
    const char *cluster_domain;
    bool hears_activators; /* false where they report to another autoscaler */
    /* Answers collector_measure_pods. The pods are those that answered, and are borrowed. */
    void (*pods_measured)(void *arg, struct revision_state *state, const struct measured_pod *pods,
                          size_t count);
    void *arg;
};

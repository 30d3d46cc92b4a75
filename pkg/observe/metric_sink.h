/* Metrics on their way to an encoding: Prometheus's text, or OTLP. */
#pragma once

#include "base/pairs.h"
#include "observe/counters.h"

#define STOCK_SCOPE "knative.dev/serving/pkg/autoscaler"
#define METRIC_LABELS_MAX 5

enum metric_type { METRIC_GAUGE, METRIC_COUNTER, METRIC_HISTOGRAM };

/* Its texts are static. */
struct metric_family {
    const char *name; /* as Prometheus has it */
    enum metric_type type;
    const char *help;
    /* How stock defines it in OpenTelemetry. Zero for kpad's own, which have one name in both encodings. */
    struct {
        const char *name, *unit;
        bool integer;
    } stock;
};

/* The family of one of kpad's own metrics. */
// clang-format off
#define OWN_METRIC(kind, own_name, text) {.name = (own_name), .type = METRIC_##kind, .help = (text)}
// clang-format on

/* One series. Labels are named as in OpenTelemetry, with dots. */
struct metric_point {
    struct pair labels[METRIC_LABELS_MAX];
    size_t label_count;
    double value;
    const struct histogram *histogram; /* in place of the value, in a family of that type */
};

/* Embed it in an encoder. */
struct metric_sink {
    /* Comes once for each family. Its points follow, some of them maybe on later turns of the loop. */
    void (*begin)(struct metric_sink *sink, const struct metric_family *family);
    void (*put)(struct metric_sink *sink, const struct metric_point *point);
};

/* Puts a series that has the labels of `owner`, which may be NULL, and one more. */
static inline void metric_put_labelled(struct metric_sink *sink, const struct metric_point *owner,
                                       const char *label, const char *text, double value)
{
    struct metric_point point = owner ? *owner : (struct metric_point){0};

    point.labels[point.label_count++] = (struct pair){label, text};
    point.value = value;
    sink->put(sink, &point);
}

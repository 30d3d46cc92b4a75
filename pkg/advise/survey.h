/* A first, coarse look at Prometheus: which Services it knows, since when, and how often it has a sample. */
#pragma once

#include "advise/naming.h"
#include "advise/prometheus.h"
#include "base/arena.h"

struct survey_options {
    int64_t since, until;  /* Unix time */
    const char *namespace; /* NULL for all */
    const char *matchers;  /* for every selector, each as name="value" with a comma after it; or "" */
};

struct sighting {
    const char *namespace, *name;
    bool is_configuration; /* that belongs to no Service */
    bool named[NAMING_COUNT];
    int64_t first, last;     /* all of its samples are between these */
    double answers, seconds; /* what its queue-proxies had counted, added up over many moments */
};

/* Zero-initialise it. */
struct survey {
    struct survey_options options;
    struct sighting **services; /* owned */
    size_t count;
    int32_t interval, step; /* in seconds: between Prometheus's samples, and between those that are read */
    struct arena arena;
};

/* Finding no Service is an error. Free the survey after a failure too. */
bool survey_take(struct survey *survey, struct prometheus *prometheus, struct survey_options options,
                 struct err *err);
void survey_free(struct survey *survey);

/* The Service's labels, in braces. The caller frees it. */
char *survey_selector(const struct survey *survey, const struct sighting *service,
                      const struct naming *naming);

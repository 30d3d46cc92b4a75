/* The load of the last few seconds, one sample a second, averaged as Knative's autoscaler does it. */
#pragma once

#include "settings/settings.h"

struct load {
    double concurrency, rps;
};

static inline struct load load_sum(struct load a, struct load b)
{
    return (struct load){a.concurrency + b.concurrency, a.rps + b.rps};
}

static inline bool load_is_zero(struct load load)
{
    return load.concurrency <= 0 && load.rps <= 0;
}

/* A zeroed window is empty, and needs a length before it takes samples. */
struct window {
    struct load *samples; /* owned; a ring, indexed by second */
    int64_t length;
    int64_t first, last; /* the seconds of the first and the latest sample */
    bool used;
};

void window_free(struct window *window);
/* Keeps the samples that still fit. */
void window_resize(struct window *window, int64_t seconds);
/* Replaces that second's sample. Seconds are not negative; one before the latest is ignored. */
void window_set(struct window *window, int64_t second, struct load load);
bool window_is_empty(const struct window *window, int64_t second);
struct load window_average(const struct window *window, int64_t second, enum averaging averaging);

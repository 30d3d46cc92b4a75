/* One signal over the last few seconds, one sample a second, averaged as Knative's autoscaler does it. */
#pragma once

#include "settings/settings.h"

/* A zeroed window is empty, and needs a length before it takes samples. */
struct window {
    double *samples; /* owned; a ring, indexed by second */
    int64_t length;
    int64_t first, last; /* the seconds of the first and the latest sample */
    bool used;
};

void window_free(struct window *window);
/* Keeps the samples that still fit. */
void window_resize(struct window *window, int64_t seconds);
/* Replaces that second's sample. Seconds are not negative; one before the latest is ignored. */
void window_set(struct window *window, int64_t second, double value);
bool window_is_empty(const struct window *window, int64_t second);
double window_latest(const struct window *window); /* of one that has had a sample */
/* NAN for a second that the window does not have. */
double window_at(const struct window *window, int64_t second);
double window_average(const struct window *window, int64_t second, enum averaging averaging);

#include "load/window.h"

#include <math.h>
#include <stdlib.h>

/* Knative's constants. The newest second weighs 1 - WEIGHT_LEFT_OVER^(1 / seconds), but at least 0.2: that is
 * 0.6 in a window of 10 s, and 0.2 in one of 60 s. */
#define WEIGHT_LEFT_OVER 0.0001
#define LEAST_NEWEST_WEIGHT 0.2
#define LINEAR_PRECISION 1e6

static double *sample_at(const struct window *window, int64_t second)
{
    return &window->samples[second % window->length];
}

/* The oldest second that has a sample and that a window ending at `second` covers. */
static int64_t oldest_second(const struct window *window, int64_t second)
{
    return MAX(window->first, MAX(second, window->last) - window->length + 1);
}

void window_free(struct window *window)
{
    free(window->samples);
    *window = (struct window){0};
}

void window_resize(struct window *window, int64_t seconds)
{
    if (seconds == window->length)
        return;

    struct window resized = {.samples = xcalloc((size_t)seconds, sizeof(double)), .length = seconds};

    if (window->used)
        for (int64_t second = oldest_second(window, window->last); second <= window->last; second++)
            window_set(&resized, second, *sample_at(window, second));
    window_free(window);
    *window = resized;
}

bool window_is_empty(const struct window *window, int64_t second)
{
    return !window->used || second - window->last >= window->length;
}

void window_set(struct window *window, int64_t second, double value)
{
    if (window_is_empty(window, second)) {
        window->first = window->last = second;
        window->used = true;
    }
    if (second < window->last)
        return;
    while (window->last < second)
        *sample_at(window, ++window->last) = 0;
    *sample_at(window, second) = value;
}

/* Seconds after the latest sample are left out, not counted as idle. */
static double linear_average(const struct window *window, int64_t now)
{
    int64_t oldest = oldest_second(window, now);
    double count = (double)(window->last - oldest + 1);
    double total = 0;

    /* A division for each sample would be most of the cost of a long window. */
    const double *sample = sample_at(window, oldest), *end = window->samples + window->length;

    for (int64_t second = oldest; second <= window->last; second++) {
        total += *sample;
        sample = sample + 1 < end ? sample + 1 : window->samples;
    }
    return round(total / count * LINEAR_PRECISION) / LINEAR_PRECISION;
}

static double weighted_average(const struct window *window, int64_t now)
{
    double newest = fmax(LEAST_NEWEST_WEIGHT, 1 - pow(WEIGHT_LEFT_OVER, 1 / (double)window->length));
    double weight = newest * pow(1 - newest, (double)MAX(0, now - window->last));
    double total = 0;

    for (int64_t second = window->last, oldest = oldest_second(window, now); second >= oldest; second--) {
        total += weight * *sample_at(window, second);
        weight *= 1 - newest;
    }
    return total;
}

double window_latest(const struct window *window)
{
    return window->samples[window->last % window->length];
}

double window_at(const struct window *window, int64_t second)
{
    bool held = window->used && second >= oldest_second(window, window->last) && second <= window->last;

    return held ? *sample_at(window, second) : NAN;
}

double window_average(const struct window *window, int64_t second, enum averaging averaging)
{
    if (window_is_empty(window, second))
        return 0;
    return averaging == AVERAGE_WEIGHTED ? weighted_average(window, second) : linear_average(window, second);
}

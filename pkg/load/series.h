/* One signal's samples, in Knative's two windows. */
#pragma once

#include "load/window.h"

/* A zeroed series is empty. Its windows follow the settings that each call is given. */
struct series {
    struct window stable, panic;
};

struct averages {
    bool sampled; /* the stable window has samples */
    double stable, panic;
};

void series_free(struct series *series);
/* Sets the sample of the second that `now` falls in. */
void series_record(struct series *series, const struct settings *settings, msec now, double value);
struct averages series_averages(struct series *series, const struct settings *settings, msec now);

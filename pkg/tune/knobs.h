/* The annotations that tune may change, and the values that it tries for each. */
#pragma once

#include "sim/scenario.h"

#define MOST_KNOBS 16

struct knob {
    enum setting setting;
    const char **values; /* in an order in which neighbours act alike */
    size_t count;
    bool swept; /* each value is also tried with nothing else changed */
};

struct knobs {
    struct knob items[MOST_KNOBS];
    size_t count;
    struct arena arena;
};

/* One choice for each knob: 0 leaves the setting as it is, and n takes its nth value. */
struct candidate {
    uint8_t choices[MOST_KNOBS];
};

struct knob_limits {
    const struct scenario *present;
    int32_t most_pods; /* that the load could use */
    msec span;         /* of the load that the settings are chosen on */
    bool stock;        /* only what Knative's own autoscaler understands */
    const bool *kept;  /* for each setting, whether it must stay as it is */
};

struct knobs knobs_for(const struct knob_limits *limits);
void knobs_free(struct knobs *knobs);

size_t candidate_changes(const struct candidate *candidate);
/* Each is a whole annotation key with its value. The caller frees them. */
struct assignments candidate_assignments(const struct candidate *candidate, const struct knobs *knobs);

/* A Service's settings as they are: from its manifest, or else guessed from its history. */
#pragma once

#include "advise/timeline.h"
#include "sim/scenario.h"

/* It points into itself, so it must not move. */
struct present {
    struct scenario_source source; /* with that one workload; borrows from the manifests */
    struct workload workload;
    bool declared;
};

/* `manifests` are reviewed, and may be empty. */
void present_init(struct present *present, const struct manifests *manifests, const char *namespace,
                  const char *name, const struct timeline *timeline);
void present_free(struct present *present);

/* The key of a setting whose effect no history shows, or NULL. */
const char *present_unplayable(const struct present *present);

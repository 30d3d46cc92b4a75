/* What each pod of a revision asks of a node. */
#pragma once

#include "base/json.h"
#include "base/pairs.h"

struct footprint {
    struct pairs node_selector;
    size_t count;
    struct resource_request {
        const char *resource;
        double amount; /* above 0; cores for cpu, bytes for memory */
    } requests[];
};

/* From a Revision's spec, or any other pod's. The result lives in `arena`; it is NULL if the spec has neither
 * requests nor a nodeSelector. */
const struct footprint *footprint_decode(struct arena *arena, const cJSON *spec);

/* Both accept NULL. A pod asks for one of the resource "pods". */
double footprint_amount(const struct footprint *footprint, const char *resource);
bool footprint_selects(const struct footprint *footprint, struct pairs labels); /* all of them */

/* Whole GPUs of any maker. Accepts NULL. */
double footprint_gpus(const struct footprint *footprint);

/* What one container asks for, or 0. */
double container_request(const cJSON *container, const char *resource);

/* Answers `kpad explain`: GET /explain for all revisions, /explain/NAME or /explain/NAMESPACE/NAME for those
 * of that name or of that Service. */
#pragma once

#include "net/page_server.h"
#include "store/store.h"

struct explainer {
    const struct store *store; /* NULL until it has been filled */
    const char *scales;        /* what a plan that differs leads to: "scales", or "would scale" */
    /* The pod of the replica that holds the item's bucket, or "". Borrowed. */
    const char *(*owner_of)(void *arg, struct work_item *item);
    void *arg;
};

/* `arg` is the explainer. */
page_fn explain_render;

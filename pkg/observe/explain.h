/* Answers `kpad explain`: GET /explain for all revisions, /explain/NAME or /explain/NAMESPACE/NAME for those
 * of that name or of that Service. /history and /waste take names in the same way; /verdict takes none,
 * and /pool/NAME that of a pool. */
#pragma once

#include "net/page_server.h"
#include "observe/verdict.h"

struct explainer {
    const struct store *store; /* NULL until it has been filled */
    const char *scales;        /* what a plan that differs leads to: "scales", or "would scale" */
    /* The pod of the replica that holds the item's bucket, or "". Borrowed. */
    const char *(*owner_of)(void *arg, struct work_item *item);
    void *arg;
    msec began;                    /* when the store was filled, on the wall clock */
    const struct verdict *verdict; /* NULL unless this is a dry run */
};

/* `arg` is the explainer. */
page_fn explain_render;

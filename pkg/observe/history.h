/* The changes of scale and the warnings that this replica has seen, for `kpad explain --history`. They
 * outlast sleep and a change of owner, and share one budget: the revision with the most entries gives way
 * first. */
#pragma once

#include "store/items.h"

#define HISTORY_BUDGET ((size_t)1 << 20)

/* Zeroed, it is empty. */
struct histories {
    struct history *each;
    size_t bytes;
};

/* `from` and `to` are UNSTATED for what is not a change of scale. */
struct happening {
    msec at; /* on the wall clock */
    int32_t from, to;
    const char *cause; /* the name of a rule, or the reason of an Event */
    const char *message;
};

/* Copies the texts. */
void history_add(struct histories *histories, struct revision_state *state, struct happening happening);
void history_release(struct histories *histories, struct revision_state *state);
/* Adds "history", oldest first, to a revision's explanation. */
void history_explain(cJSON *json, const struct revision_state *state);

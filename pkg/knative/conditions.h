/* Status conditions, as Knative spells them. */
#pragma once

#include "base/arena.h"
#include "base/json.h"
#include "base/times.h"
#include "knative/names.h"

enum truth { TRUTH_UNKNOWN, TRUTH_TRUE, TRUTH_FALSE };

/* It owns no text. A text that is NULL counts as empty; decoded ones are never NULL. */
struct condition {
    const char *type, *reason, *message, *severity;
    enum truth status;
    msec transition; /* lastTransitionTime on the wall clock, or LONG_AGO without one */
    msec since;      /* the same moment on the monotonic clock, and never in the future */
};

struct conditions {
    struct condition *items;
    size_t count;
};

struct conditions conditions_decode(struct arena *arena, const cJSON *array, struct instant now);
/* Keeps `since` for those that did not change, so that a jump of the wall clock cannot end a wait. */
void conditions_inherit(struct conditions conditions, struct conditions before);

const struct condition *conditions_find(struct conditions conditions, const char *type); /* or NULL */
bool conditions_true(struct conditions conditions, const char *type);
/* Whether both are NULL, or both say the same. Times do not count. */
bool condition_same(const struct condition *a, const struct condition *b);
bool condition_is_own(const char *type);

/* A condition with room for its message. */
struct notice {
    struct condition condition;
    char message[1024];
};

/* Fills it in, and returns its condition. A long message is cut. */
const struct condition *notice_write(struct notice *notice, enum truth status, const char *severity,
                                     const char *reason, const char *format, ...) PRINTF_LIKE(5, 6);

/* What one condition shall be. */
struct condition_edit {
    const char *type;
    const struct condition *value; /* NULL removes it */
    bool restamp;                  /* give it a new transition time even if it says the same */
};

bool conditions_differ(struct conditions stored, const struct condition_edit *edits, size_t count);
/* Returns the whole list after the edits, in Knative's order. The caller owns it. */
cJSON *conditions_encode(struct conditions stored, const struct condition_edit *edits, size_t count,
                         msec wall);

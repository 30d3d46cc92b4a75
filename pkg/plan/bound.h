/* What one rule says about a revision's pods. */
#pragma once

#include "plan/facts.h"

struct bound {
    bool applies;
    int32_t pods;
    msec until; /* when it ends by itself, or NEVER */
};

/* Each rule is one of these. It reads the facts and nothing else. */
typedef struct bound rule_fn(const struct facts *facts);

#define NO_SAY ((struct bound){.until = NEVER})

static inline struct bound exactly(int32_t pods)
{
    return (struct bound){true, pods, NEVER};
}

static inline struct bound pods_if(bool condition, int32_t pods)
{
    return condition && pods > 0 ? exactly(pods) : NO_SAY;
}

static inline struct bound pods_until(int32_t pods, msec until, const struct facts *facts)
{
    return pods > 0 && facts->now.mono < until ? (struct bound){true, pods, until} : NO_SAY;
}

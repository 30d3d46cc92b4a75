/* What the pools mean for one revision. It may be a member of several, and then goes by the tightest. */
#pragma once

#include "knative/footprint.h"
#include "pool/appetite.h"
#include "pool/ledger.h"
#include "settings/pools.h"

/* Zeroed, the revision is in no pool. Its texts are borrowed. */
struct pool_room {
    const char *pool;
    int32_t pods;        /* the most replicas that it may have now */
    int32_t share;       /* and once other members' pods have gone */
    bool denied;         /* it has asked for more than `pods` */
    const char *gave_to; /* the key of the member for which it lost pods, or NULL */
    bool gave_at_home;   /* that is in its own namespace */
    int32_t waits_for; /* the pods that it needs, if requests or a minimum wait for more than `pods`; or 0 */
    msec placed_at;    /* it last got room for a first pod, on the monotonic clock */
};

/* The amount that one pod takes of a pool; 0 if it is no member. */
double pool_weight(const struct pool_spec *spec, const struct footprint *footprint);

/* Takes one of its pools into account, in the order of their names. `member` is NULL if the ledger lacks it.
 */
void pool_room_add(struct pool_room *room, const char *pool, const struct pool_member *member,
                   struct pod_tally tally);
/* After the pools. `appetite` is NULL before the first sample. */
void pool_room_finish(struct pool_room *room, const struct appetite *appetite, msec now);
/* What to claim of the next pool: no more than the earlier ones give. Otherwise two revisions could each hold
 * one pool and wait for the other. */
struct pool_claim pool_room_narrow(const struct pool_room *room, struct pool_claim claim);

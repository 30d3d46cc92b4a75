/* The Services of a replay that has several, and the pools that they share. It plays the daemon's ledgers,
 * with writes that are stored at once. */
#pragma once

#include "pool/room.h"
#include "sim/scenario.h"
#include "sim/simulation.h"

struct cast_member {
    struct cast *cast;
    char *key; /* NAMESPACE/NAME */
    const struct workload *workload;
    struct scenario scenario;
    struct appetite appetite;
    bool has_appetite;
    struct pod_tally tally; /* as last entered */
    int32_t overstaying;    /* pods that finish requests beyond their stop time; its player sets it */
};

struct cast {
    struct cast_member *members; /* in the order of the files */
    size_t count;
    const struct pool_specs *specs;
    struct ledger *ledgers; /* one for each of those */
    msec first_second, allocated_at;
};

/* Whether the settings call for a cast: they have several Services, or a pool. */
bool cast_is_called_for(const struct scenario_source *source, const struct assignments *changes);
/* As scenario_build, for each Service. Free the cast after a failure too, and do not move it. */
bool cast_build(struct cast *cast, const struct scenario_source *source, const struct assignments *changes,
                struct err *err);
void cast_free(struct cast *cast);

/* `name` is NAME or NAMESPACE/NAME. */
struct cast_member *cast_find(const struct cast *cast, const char *name, struct err *err);
double cast_weight(const struct cast_member *member, size_t pool); /* 0 if it is no member */
/* Has the member's simulation ask the pools each second. All members play a second before any plays the next.
 */
void cast_join(struct cast_member *member, struct simulation_options *options);

/* Divides a pool: claims in, grants out. */
#pragma once

#include "pool/ledger.h"
#include "settings/pools.h"

/* Sets each member's share and grant, and charges what it grants. `now` is in Unix seconds.
 *
 * Every pod that is claimed is ranked, and the pool goes to the best:
 *   1. minimums and pins;
 *   2. needed pods within their namespace's guarantee;
 *   3. the first pod of a deploy;
 *   4. other needed pods: by the namespace's priority, then turns, then steady pods by the load on each,
 *      then the rest by their worth;
 *   5. comforts, by their worth.
 * A namespace's limit holds throughout. Its Services' own priorities only divide what the namespace has won.
 * A share is granted as soon as there is room for it, which may be when another member's pod has gone. */
void pool_allocate(const struct pool_spec *spec, struct ledger *ledger, int64_t now);

/* Amounts, over all members. */
struct pool_totals {
    double held;    /* with terminating pods */
    double floors;  /* of minimums and pins */
    double needed;  /* with those */
    double idle;    /* granted beyond that */
    double missing; /* needed, and not granted */
};

void pool_totals_add(struct pool_totals *totals, const struct pool_member *member);
struct pool_totals pool_totals_of(const struct ledger *ledger);

/* Of two keys. */
bool same_namespace(const char *a, const char *b);

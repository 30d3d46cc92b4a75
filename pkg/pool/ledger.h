/* A pool's ledger: what each member claims, holds and has been granted.
 *
 * It is stored as one text, and every write is conditional on the version that it was made from. So whichever
 * replica allocates does so from all that was decided before. Two rules keep the pool from being exceeded:
 * whoever raises a grant charges it to `pods` in the same write, and only a member's owner lowers `pods`,
 * once it has read the lower grant and has no larger order on its way. */
#pragma once

#include "base/err.h"
#include "base/times.h"
#include "pool/claim.h"

struct pool_member {
    const char *key; /* NAMESPACE/NAME; borrowed */
    double weight;   /* the amount that one pod takes */

    /* Its owner's part. */
    struct pool_claim claim;
    int32_t pods;        /* that it has, has ordered or may order */
    int32_t leaving;     /* that are terminating, on top of those */
    int64_t woken_until; /* Unix seconds; another replica than the owner may order the first pod */

    /* The allocator's part. */
    int32_t share;       /* what it is due */
    int32_t grant;       /* the part of that for which there is room yet */
    int64_t granted_at;  /* Unix seconds; when that last rose */
    const char *gave_to; /* the key of the member for which its share was last cut, or NULL; borrowed */

    int32_t seen; /* not stored: the pods that the allocating replica sees for itself */
};

/* Zeroed, it is empty. */
struct ledger {
    struct pool_member *members; /* owned; sorted by key */
    size_t count;
    char *text; /* owned; what the keys of a decoded ledger point into */
};

/* A revision's pods, as its owner knows them. */
struct pod_tally {
    int32_t replicas;
    int32_t ordered; /* by a write that may yet be stored, or 0 */
    int32_t leaving; /* terminating, or about to */
};

/* The replicas that a member may have now. One that is not in the ledger, NULL, keeps what it has. */
int32_t member_allowance(const struct pool_member *member, struct pod_tally tally);
/* The pods that count against the pool. */
int64_t member_charge(const struct pool_member *member);

/* The amount that those take. */
static inline double member_amount(const struct pool_member *member)
{
    return member->weight * (double)member_charge(member);
}

struct pool_member *ledger_find(const struct ledger *ledger, const char *key); /* or NULL */
/* Adds an empty member if there is none. The result is valid until the next is added. */
struct pool_member *ledger_ensure(struct ledger *ledger, const char *key, double weight);
/* Enters what an owner knows. */
void ledger_report(struct ledger *ledger, const char *key, double weight, const struct pool_claim *claim,
                   struct pod_tally tally);

/* The copy borrows the keys. */
struct ledger ledger_copy(const struct ledger *ledger);
void ledger_free(struct ledger *ledger);

/* How much a draft differs from what is stored, from least to most. */
enum ledger_change {
    LEDGER_SAME,
    LEDGER_DRIFTED,  /* a load has moved far */
    LEDGER_RERANKED, /* another replica would put the pods in another order */
    LEDGER_MOVED,    /* somebody may have other pods, or waits for some */
};

enum ledger_change ledger_compare(const struct ledger *stored, const struct ledger *draft);

/* One line for each member that has or wants a pod. The caller frees the text. */
char *ledger_encode(const struct ledger *ledger);
/* Leaves the ledger empty after an error, which names the line. */
bool ledger_decode(struct ledger *ledger, const char *text, struct err *err);

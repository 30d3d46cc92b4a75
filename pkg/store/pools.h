/* The pools' ledgers as they are stored, and what this replica would make of them. */
#pragma once

#include "pool/allocate.h"
#include "store/store.h"

struct pool {
    char *name;
    struct ledger ledger;
    uint64_t version; /* of its Lease; 0 while there is none */
    struct pool_totals totals;
    bool has_totals;            /* of the last draft, if this replica has a part in any */
    struct pool_write *writing; /* controller/pooling.c */
    struct pool *next;
};

struct pool *pool_find(const struct store *store, const char *name); /* or NULL */
struct pool *pool_ensure(struct store *store, const char *name);
void pool_shelf_clear(struct pool_shelf *shelf);
/* Takes the ledger, and queues the revisions for which it has news. */
void pool_accept(struct store *store, struct pool *pool, struct ledger ledger, uint64_t version);

struct pool_room revision_pool_room(const struct store *store, const struct revision_state *state, msec now);
/* Brings a revision's claim up to date. Returns true if that should not wait for the next round. */
bool revision_claim(const struct store *store, struct revision_state *state, const struct facts *facts);
void revision_forget_claim(struct revision_state *state);
/* Whether a request waits for a first pod that this replica would order for the owner, if a pool had room. */
bool revision_needs_stand_in(const struct revision_state *state, msec now);

/* The stored ledger with this replica's claims entered, and the pool divided anew. It borrows from the store,
 * so free it in this turn of the loop. */
struct ledger pool_draft(const struct store *store, const struct pool_spec *spec, struct instant now);

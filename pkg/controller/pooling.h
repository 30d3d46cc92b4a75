/* Keeps each pool's ledger in a Lease: watches it, and writes it when this replica's draft differs.
 * Without a pool it does nothing at all. */
#pragma once

#include "controller/ownership.h"

struct pooling;

/* All that it points to must outlive the pooling. */
struct pooling_options {
    struct ev_loop *loop;
    struct kube *kube; /* NULL in a dry run, whose ledgers stay in memory */
    const char *namespace;
    struct store *store;
    struct ownership *ownership;
};

struct pooling *pooling_new(const struct pooling_options *options);
void pooling_free(struct pooling *pooling);
/* Call it for each revision that has been reconciled. Unless the news is urgent, it waits for the next round.
 */
void pooling_notice(struct pooling *pooling, bool urgent);

/* How replicas even out their buckets. Pure.
 *
 * There is no list of members: a replica with too few buckets asks for one on the Lease itself. Each move
 * narrows a gap of two or more, so moves come to an end, and a holder that does not share is left alone. */
#pragma once

#include "kube/election.h"

/* The bucket that `identity` should ask for now, or -1. */
int spread_choose(const struct lease_record *const *leases, int count, const char *identity);

#include "buckets/spread.h"

#include "base/mem.h"

/* A Lease that has been asked for counts as moved, so that two newcomers do not both relieve one holder. */
static int share_of(const struct lease_record *const *leases, int count, const char *identity)
{
    int share = 0;
    for (int i = 0; i < count; i++)
        share += streq(leases[i]->shared && *leases[i]->heir ? leases[i]->heir : leases[i]->holder, identity);
    return share;
}

int spread_choose(const struct lease_record *const *leases, int count, const char *identity)
{
    int choice = -1, largest = share_of(leases, count, identity) + 1;
    for (int i = 0; i < count; i++) {
        const struct lease_record *lease = leases[i];
        if (!lease->exists || !*lease->holder)
            return -1; /* the shares are about to change anyway */
        int share = share_of(leases, count, lease->holder);
        if (lease->shared && !*lease->heir && share > largest) {
            largest = share;
            choice = i;
        }
    }
    return choice;
}

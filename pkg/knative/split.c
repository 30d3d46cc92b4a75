#include "knative/split.h"

#include <stdbool.h>

#include "base/mem.h"

int32_t share_of(int32_t total, int32_t percent)
{
    return (int32_t)(((int64_t)total * MIN(percent, 100) + 99) / 100);
}

/* How many pods have been dealt once claim `own` has its `nth`. */
static int64_t dealt_with(int64_t nth, const struct claim *claims, size_t count, size_t own)
{
    int64_t dealt = nth, percent = claims[own].percent;

    for (size_t i = 0; i < count; i++) {
        if (i == own)
            continue;

        /* Claim i's m-th pod comes first if (m - 1) / its percent < (nth - 1) / percent. Before the 2nd pod
         * of a claim of 30%, one of 70% gets 3: 0/70, 1/70 and 2/70 are all below 1/30. */
        int64_t level = (nth - 1) * claims[i].percent;
        bool wins_ties = claims[i].percent > percent || (claims[i].percent == percent && i < own);
        int64_t earlier = level / percent + (wins_ties || level % percent != 0);

        dealt += MIN(earlier, claims[i].wants);
    }
    return dealt;
}

int32_t split_allowance(int32_t total, const struct claim *claims, size_t count, size_t own)
{
    int64_t fits = 0, too_many = (int64_t)total + 1;

    while (too_many - fits > 1) {
        int64_t middle = (fits + too_many) / 2;

        if (dealt_with(middle, claims, count, own) <= total)
            fits = middle;
        else
            too_many = middle;
    }
    return (int32_t)fits;
}

#include "sim/replica_set.h"

/* Pods that were asked for together. */
struct pod_batch {
    int32_t pods;
    msec ready_at;
};

void replica_set_scale(struct replica_set *set, int32_t replicas, msec ready_at)
{
    int32_t surplus = set->replicas - replicas;

    if (surplus < 0) {
        set->starting = xrealloc(set->starting, set->batches + 1, sizeof *set->starting);
        set->starting[set->batches++] = (struct pod_batch){-surplus, ready_at};
    }
    while (surplus > 0 && set->batches > 0) {
        struct pod_batch *youngest = &set->starting[set->batches - 1];
        int32_t taken = MIN(surplus, youngest->pods);

        surplus -= taken;
        youngest->pods -= taken;
        set->batches -= youngest->pods == 0;
    }
    set->replicas = replicas;
    set->ready = MIN(set->ready, replicas);
}

msec replica_set_next_ready(const struct replica_set *set)
{
    return set->batches > 0 ? set->starting[0].ready_at : NEVER;
}

void replica_set_advance(struct replica_set *set, msec now)
{
    while (replica_set_next_ready(set) <= now) {
        set->ready += set->starting[0].pods;
        memmove(set->starting, set->starting + 1, --set->batches * sizeof *set->starting);
    }
}

void replica_set_free(struct replica_set *set)
{
    free(set->starting);
}

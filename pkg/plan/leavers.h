/* Chooses the deletion costs that make a scale-down take the least busy pods, with few writes. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct candidate {
    const char *name;
    double concurrency;
    int32_t cost;     /* that kpad has set, or 0 */
    int32_t new_cost; /* the result; equal to `cost` where no write is needed */
};

/* For a scale-down that takes `leaving` of these ready pods. Sorts them, the least busy first. */
void leavers_choose(struct candidate *pods, size_t count, size_t leaving);

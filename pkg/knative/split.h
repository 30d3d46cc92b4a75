/* Divides a number of pods among the revisions of a Route. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define WANTS_ALL INT32_MAX

struct claim {
    int32_t percent; /* above 0 */
    int32_t wants;
};

/* ceil(total x percent / 100) */
int32_t share_of(int32_t total, int32_t percent);

/* Deals the pods out one at a time, each to the claim that has the fewest for its percent and still wants
 * more; so all get a first pod before any gets a second. Ties go to the larger percent, then to the earlier
 * claim. Returns what claim `own` gets if it wants all: with a smaller wish, it gets the lesser of both. */
int32_t split_allowance(int32_t total, const struct claim *claims, size_t count, size_t own);

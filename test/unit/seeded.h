/* Random numbers that are the same on every run and every machine (splitmix64). */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct dice {
    uint64_t state;
};

/* From 0 to below `sides`. */
static inline int32_t roll(struct dice *dice, int32_t sides)
{
    uint64_t mixed = dice->state += 0x9e3779b97f4a7c15U;

    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111ebU;
    return (int32_t)((mixed ^ (mixed >> 31)) % (uint64_t)sides);
}

static inline bool one_in(struct dice *dice, int32_t sides)
{
    return roll(dice, sides) == 0;
}

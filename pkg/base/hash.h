/* A hash of text that is the same in every process. */
#pragma once

#include <stdint.h>

#define FNV_BASIS 0xcbf29ce484222325ULL

/* 64-bit FNV-1a. Start from FNV_BASIS, or from an earlier result to hash a concatenation. */
static inline uint64_t fnv1a(uint64_t hash, const char *text)
{
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3ULL;
    return hash;
}

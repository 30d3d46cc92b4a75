#include "buckets/ring.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/hash.h"
#include "base/mem.h"

enum { RING_SLOTS = 2048 };

static bool is_taken(const unsigned *slots, int count, unsigned slot)
{
    for (int i = 0; i < count; i++)
        if (slots[i] == slot)
            return true;
    return false;
}

static unsigned free_slot(const unsigned *slots, int count, uint64_t hash)
{
    while (is_taken(slots, count, hash % RING_SLOTS)) {
        char hex[17];
        snprintf(hex, sizeof(hex), "%" PRIx64, hash);
        hash = fnv1a(hash, hex);
    }
    return hash % RING_SLOTS;
}

int ring_owner(const char *const *names, int count, const char *key)
{
    assert(count <= BUCKETS_MAX);
    unsigned start = fnv1a(fnv1a(FNV_BASIS, key), "start-angle-salt") % RING_SLOTS;
    unsigned slots[BUCKETS_MAX], nearest = RING_SLOTS;
    int owner = 0;
    for (int i = 0; i < count; i++) {
        slots[i] = free_slot(slots, i, fnv1a(fnv1a(FNV_BASIS, names[i]), key));
        unsigned ahead = (slots[i] + RING_SLOTS - start) % RING_SLOTS;
        if (ahead < nearest) {
            nearest = ahead;
            owner = i;
        }
    }
    return owner;
}

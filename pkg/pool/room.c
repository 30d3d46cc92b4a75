#include "pool/room.h"

#include "pool/allocate.h"

double pool_weight(const struct pool_spec *spec, const struct footprint *footprint)
{
    double amount = footprint_amount(footprint, spec->resource);

    return amount > 0 && footprint_selects(footprint, spec->node_selector)
               ? fmax(1, amount_of(fmin(amount, (double)INT64_MAX)))
               : 0;
}

void pool_room_add(struct pool_room *room, const char *pool, const struct pool_member *member,
                   struct pod_tally tally)
{
    int32_t pods = member_allowance(member, tally), share = member ? member->share : tally.replicas;
    bool denied = member && member->claim.want > member->grant;

    room->share = room->pool ? MIN(room->share, share) : share;
    if (room->pool && (pods > room->pods || (pods == room->pods && !denied)))
        return;
    room->pool = pool;
    room->pods = pods;
    room->denied = denied;
    room->gave_to = member ? member->gave_to : NULL;
    room->gave_at_home = room->gave_to && same_namespace(member->key, member->gave_to);
}

void pool_room_finish(struct pool_room *room, const struct appetite *appetite, msec now)
{
    room->placed_at = appetite ? appetite->placed_at : now;
    if (!appetite || !room->denied)
        return;

    const struct pool_claim *claim = &appetite->claim;
    bool has_queue = room->pods == 0 || claim->load > (int64_t)room->pods * LOAD_SCALE;
    int32_t needed = MAX(claim->floor, has_queue ? claim->need : 0);

    room->waits_for = needed > room->pods ? needed : 0;
}

struct pool_claim pool_room_narrow(const struct pool_room *room, struct pool_claim claim)
{
    if (room->pool) {
        claim.floor = MIN(claim.floor, room->share);
        claim.steady = MIN(claim.steady, room->share);
        claim.need = MIN(claim.need, room->share);
        claim.want = MIN(claim.want, room->share);
    }
    return claim;
}

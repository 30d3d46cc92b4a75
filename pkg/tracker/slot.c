#include "tracker/slot.h"

#include "goal/goal.h"
#include "policy/stock.h"

const struct policy *policy_for(const struct settings *settings)
{
    return has_wait_goal(settings) ? &GOAL_POLICY : &STOCK_POLICY;
}

bool slot_follow(struct policy_slot *slot, const struct settings *settings)
{
    const struct policy *policy = policy_for(settings);

    if (policy == slot->policy)
        return false;
    free(slot->state);
    *slot = (struct policy_slot){policy, xcalloc(1, policy->size)};
    return true;
}

void slot_clear(struct policy_slot *slot)
{
    free(slot->state);
    *slot = (struct policy_slot){0};
}

char *slot_save(const struct policy_slot *slot)
{
    struct buf text = {0};

    if (slot->policy && slot->policy->save)
        slot->policy->save(slot->state, &text);
    return text.data;
}

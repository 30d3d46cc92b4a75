/* A revision's policy with its state. It outlives the tracker, so what was learned lasts through sleep. */
#pragma once

#include "policy/policy.h"

/* Zeroed, it is empty. */
struct policy_slot {
    const struct policy *policy;
    void *state; /* owned */
};

/* The one that the settings ask for. Static. */
const struct policy *policy_for(const struct settings *settings);
/* Puts that one in the slot. Returns true if it was not there, and so starts with no knowledge. */
bool slot_follow(struct policy_slot *slot, const struct settings *settings);
void slot_clear(struct policy_slot *slot);
/* What the policy has learned, or NULL if it learns nothing. The caller frees it. */
char *slot_save(const struct policy_slot *slot);

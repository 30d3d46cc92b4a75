/* config-leader-election, and the variables of StatefulSet mode. Bad values are logged and left out. */
#pragma once

#include "base/pairs.h"
#include "kube/election.h"

struct buckets_config {
    int count;
    struct lease_timing timing;
};

struct buckets_config buckets_config_read(struct pairs data);

/* The strings belong to the environment. */
struct stateful_set {
    const char *name; /* not terminated */
    int name_length, ordinal;
    const char *service;
    const char *protocol, *port; /* NULL when not set */
};

/* False when the environment does not make this pod the owner of one of `count` buckets. */
bool stateful_set_read(struct stateful_set *set, int count);

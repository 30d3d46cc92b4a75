/* Load, as activators report it. */
#pragma once

#include "base/times.h"

/* Borrowed until the callback returns. Loads are finite and not negative. */
struct report {
    const char *namespace, *name; /* of the revision */
    const char *key;              /* "namespace/name" */
    const char *sender;           /* the activator's pod */
    double concurrency, requests; /* less their proxied parts */
    int64_t timestamp;            /* Unix seconds; 0 from an activator, set by a replica that forwards */
    bool counted;                 /* by this replica, before it was queued for another */
};

typedef void report_fn(void *arg, const struct report *report);

enum report_drop {
    DROP_MALFORMED,
    DROP_INVALID_LOAD,
    DROP_UNKNOWN_REVISION,
    DROP_QUEUE_FULL,
    DROP_EXPIRED,
    DROP_COUNT,
};

struct report_drops {
    uint64_t by_reason[DROP_COUNT];
};

/* The reasons of the rules, for those whose words depend on the facts. */
#pragma once

#include "base/buf.h"
#include "plan/facts.h"

/* A rule that applies. */
struct ruling {
    const char *name;
    int32_t pods;
    const struct share *share; /* of a bound on a whole Service, or NULL */
    const struct facts *facts;
};

typedef void words_fn(struct buf *out, const struct ruling *ruling);

words_fn put_count, put_share, put_load, put_spare, put_up_rate, put_down_rate, put_tolerance, put_step;
words_fn put_delay, put_retention, put_keep_warm, put_grace_period, put_restart, put_replaced;
words_fn put_first_traffic, put_timed_out, put_pin;

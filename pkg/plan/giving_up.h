/* The two ways in which a revision that never started loses its pods. */
#pragma once

#include "plan/bound.h"

rule_fn override_when_timed_out, override_when_replaced;

/* When each of those begins to apply, or NEVER. */
msec timed_out_at(const struct facts *facts);
msec replaced_at(const struct facts *facts);
/* When pods that are being started have had their time. */
msec activation_deadline(const struct facts *facts);

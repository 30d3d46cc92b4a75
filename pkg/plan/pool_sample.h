/* What a revision's plan asks of its pools. */
#pragma once

#include "plan/facts.h"

struct pool_sample plan_pool_sample(const struct facts *facts);

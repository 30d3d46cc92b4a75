/* How long to wait before trying again. */
#pragma once

#include "base/times.h"

/* The wait after `failures` (1 or more) in a row: `first`, doubling to `longest`, plus up to half at random.
 */
msec backoff_delay(unsigned failures, msec first, msec longest);

/* Measures the pods that served requests and then turned unready: they may only be too busy to pass their
 * probe. Each is asked, and none is extrapolated from. Private to this package. */
#pragma once

#include "collect/measuring.h"

/* Call it when the revision's pods have changed. */
void unready_follow(struct measuring *measuring);
/* Asks them, if there are any and they were not asked within the last second. */
void unready_measure(struct measuring *measuring, msec now);

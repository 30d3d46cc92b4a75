/* What is done just before pods are removed: a probe of the activator, and a look at every pod. Private to
 * this package. */
#pragma once

#include "collect/measuring.h"
#include "store/snapshot.h"

/* Ends the probe, and forgets when each check last ran. */
void last_checks_reset(struct measuring *measuring);
/* Starts the check that the plan waits for, if any. Returns when to call again, or NEVER. */
msec last_checks_run(struct measuring *measuring, const struct snapshot *snapshot);
/* Looks at every pod, to tell which are the least busy. There must be a scraper. */
void last_checks_measure_pods(struct measuring *measuring);

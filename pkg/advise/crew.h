/* Fetches and advises the Services of a survey, several at a time. */
#pragma once

#include "advise/cluster_advice.h"
#include "advise/survey.h"

/* Called by one thread at a time. */
typedef void crew_progress_fn(size_t done, size_t all);

/* Fills in the cluster's services, which borrow their names from the survey, and adds to its warnings. Those
 * are the caller's to free, after a failure too. `progress` may be NULL. */
bool crew_advise(struct cluster_advice *cluster, const struct survey *survey,
                 const struct prometheus_options *server, crew_progress_fn *progress, struct err *err);

/* Reads one Service's history from Prometheus. */
#pragma once

#include "advise/survey.h"

/* Free the history after a failure too. */
bool timeline_fetch(struct timeline *timeline, struct prometheus *prometheus, const struct survey *survey,
                    const struct sighting *service, struct err *err);

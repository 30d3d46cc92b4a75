/* Lets another program play the cluster: it writes a row of CSV for each second, and reads the replicas. */
#pragma once

#include <stdio.h>

#include "sim/cast.h"

/* Answers until `in` ends, and flushes each answer. The first row gives the simulation its first second and
 * its pods. An error names the line. */
bool follow_run(FILE *in, FILE *out, const struct scenario *scenario, struct err *err);
/* The same for several Services, which a column "service" tells apart. */
bool follow_cast(FILE *in, FILE *out, struct cast *cast, struct err *err);

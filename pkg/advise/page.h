/* The advice for a cluster as one page of HTML, which loads nothing and has no script. It must be ranked. */
#pragma once

#include <stdio.h>

#include "advise/cluster_advice.h"

void cluster_advice_print_page(FILE *out, const struct cluster_advice *cluster);

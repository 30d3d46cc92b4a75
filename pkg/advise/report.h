/* The advice for a cluster, for a terminal and for programs. It must be ranked. */
#pragma once

#include <stdio.h>

#include "advise/cluster_advice.h"

void cluster_advice_print_text(FILE *out, const struct cluster_advice *cluster);
void cluster_advice_print_json(FILE *out, const struct cluster_advice *cluster);

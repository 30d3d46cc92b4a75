/* Plots cost against late requests, as SVG: every trial on the first part, and the proposals on the rest. */
#pragma once

#include "tune/tune.h"

void tuning_draw(FILE *out, const struct tuning *tuning);

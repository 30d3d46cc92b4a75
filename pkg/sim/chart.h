/* Draws a trace's load, and under it the replicas of each replay, as SVG. */
#pragma once

#include "sim/replay.h"

void chart_draw(FILE *out, const struct trace *trace, const struct replay *replays, size_t count);

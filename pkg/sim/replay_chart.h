/* Draws a trace's load, and under it the replicas and the waits of each replay, as SVG. */
#pragma once

#include "sim/replay.h"

void replay_draw(FILE *out, const struct trace *trace, const struct replay *replays, size_t count);

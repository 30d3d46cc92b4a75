/* The totals of several replays of one trace, side by side. */
#pragma once

#include "sim/replay.h"

void replay_print_table(FILE *out, const struct trace *trace, const struct replay *replays, size_t count);
void replay_print_json(FILE *out, const struct trace *trace, const struct replay *replays, size_t count);
void replay_add_totals(cJSON *run, const struct trace *trace, const struct replay *replay);

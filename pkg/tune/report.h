/* What tune found, for people and for programs. */
#pragma once

#include "tune/tune.h"

void tuning_print_text(FILE *out, const struct trace *trace, const struct tuning *tuning);
void tuning_print_json(FILE *out, const struct trace *trace, const struct tuning *tuning);

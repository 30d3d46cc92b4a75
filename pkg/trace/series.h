/* Decides what each recorded series measures, and which of them add up. */
#pragma once

#include "trace/recording.h"

/* Afterwards a series that is still SIGNAL_UNNAMED plays no part, and some other has a load. */
bool series_choose(struct recording *recording, struct err *err);
size_t series_count(const struct recording *recording, enum trace_signal signal);

/* Decides which part each column plays: from the flags, a tool's header, the titles, and last the rows. */
#pragma once

#include "trace/header.h"

/* Leaves `header->time` as NO_COLUMN if this row is no header. */
bool roles_find_time(struct header *header, const struct trace_options *options, struct err *err);
/* The reader stands at the header. Adds what the header tells to the recording's options. */
bool roles_assign(struct header *header, const struct csv_reader *reader, struct recording *recording,
                  struct err *err);

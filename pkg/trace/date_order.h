/* Dates such as 01/02/2026, whose order a file settles as soon as one of them has a day past the 12th. */
#pragma once

#include "trace/header.h"

/* The format for strptime of the dates in the rows after the reader's, which does not move. It is static, or
 * NULL if they are of another kind or could be read both ways. */
const char *date_order_format(const struct csv_reader *at, size_t column);

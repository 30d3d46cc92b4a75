/* Strict parsers for the values that Knative reads with Go's. None trims space. */
#pragma once

#include "base/times.h"

/* Sets of characters, for strspn and its kin. */
#define DIGITS "0123456789"
#define SPACE " \t\r\n"

bool parse_bool(const char *text, bool *value);
bool parse_int32(const char *text, int32_t *value);
/* Decimal or hex, with `_` between digits, or an infinity. Unlike Go's, it refuses NaN. */
bool parse_float(const char *text, double *value);
/* Such as 1m30s. In nanoseconds, so that callers can insist on whole seconds. */
bool parse_duration(const char *text, int64_t *nanoseconds);

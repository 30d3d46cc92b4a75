/* An error message that callers prefix with context on the way up. */
#pragma once

#include "base/mem.h"

struct err {
    char text[512];
};

/* Both return false, so that a parser can `return err_set(...)`. Long messages are cut. */
bool err_set(struct err *err, const char *format, ...) PRINTF_LIKE(2, 3);
/* Turns "cause" into "context: cause". */
bool err_prefix(struct err *err, const char *format, ...) PRINTF_LIKE(2, 3);

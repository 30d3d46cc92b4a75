#include "base/err.h"

#include <stdarg.h>
#include <stdio.h>

bool err_set(struct err *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(err->text, sizeof err->text, format, args);
    va_end(args);
    return false;
}

bool err_prefix(struct err *err, const char *format, ...)
{
    struct err cause = *err;
    char *context = FORMATTED(format);
    err_set(err, "%s: %s", context, cause.text);
    free(context);
    return false;
}

#include "usage.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/buf.h"
#include "commands.h"

PRINTF_LIKE(1, 0) static void complain(const char *format, va_list arguments)
{
    struct buf raw = {0}, line = {0};

    buf_vprintf(&raw, format, arguments);
    buf_put_printable(&line, buf_text(&raw));
    fprintf(stderr, "kpad: %s", buf_text(&line));
    buf_free(&raw);
    buf_free(&line);
}

int fail(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    return EXIT_FAILURE;
}

int usage_error(const char *command, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
    fprintf(stderr, "; see kpad %s%s--help\n", command ? command : "", command ? " " : "");
    return EXIT_USAGE;
}

int flag_error(const char *command, int result, char **argv)
{
    return usage_error(command, result == ':' ? "%s needs a value" : "there is no flag %s", argv[optind - 1]);
}

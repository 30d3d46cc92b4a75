#include "usage.h"

#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>

#include "base/text_file.h"
#include "commands.h"

int fail(const char *format, ...)
{
    char *message = FORMATTED(format);

    print_line(stderr, "kpad: %s", message);
    free(message);
    return EXIT_FAILURE;
}

int usage_error(const char *command, const char *format, ...)
{
    char *message = FORMATTED(format);

    fail("%s; see kpad %s%s--help", message, command ? command : "", command ? " " : "");
    free(message);
    return EXIT_USAGE;
}

int flag_error(const char *command, int result, char **argv)
{
    return usage_error(command, result == ':' ? "%s needs a value" : "there is no flag %s", argv[optind - 1]);
}

bool is_kubectl_plugin(void)
{
    return streq(program_invocation_short_name, "kubectl-kpad");
}

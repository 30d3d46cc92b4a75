/* How the commands end when they cannot do their job. Each prints one line and returns the exit status. */
#pragma once

#include "base/mem.h"

int fail(const char *format, ...) PRINTF_LIKE(1, 2);
/* `command` is NULL for the daemon. */
int usage_error(const char *command, const char *format, ...) PRINTF_LIKE(2, 3);
/* For what getopt returned, given options that start with ':'. */
int flag_error(const char *command, int result, char **argv);

/* Whether the program was started as kubectl-kpad, which is how `kubectl kpad` does it. */
bool is_kubectl_plugin(void);

#include <stdio.h>
#include <stdlib.h>

#include "base/mem.h"
#include "commands.h"
#include "usage.h"

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
} COMMANDS[] = {
    {"explain", explain_main}, {"check", check_main},   {"replay", replay_main},
    {"tune", tune_main},       {"advise", advise_main}, {"cleanup", cleanup_main},
};

static int run(int argc, char **argv)
{
    if (argc < 2 || argv[1][0] == '-')
        return daemon_main(argc, argv);
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        if (streq(argv[1], COMMANDS[i].name))
            return COMMANDS[i].run(argc - 1, argv + 1);
    return usage_error(NULL, "there is no command \"%s\"", argv[1]);
}

int main(int argc, char **argv)
{
    int status = run(argc, argv);

    if (fflush(stdout) != 0 || ferror(stdout))
        return fail("cannot write the output: %m");
    return status;
}

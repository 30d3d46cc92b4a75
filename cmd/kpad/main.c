#include <stdio.h>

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
    bool has_command = argc >= 2 && argv[1][0] != '-';

    /* A plugin has an administrator's kubeconfig, and must not turn into a second autoscaler by a slip. */
    if (!has_command && is_kubectl_plugin() &&
        !(argc == 2 && (streq(argv[1], "--help") || streq(argv[1], "-h") || streq(argv[1], "--version"))))
        return usage_error(NULL, "name a command first, as in kubectl kpad explain -n NAMESPACE NAME");
    if (!has_command)
        return daemon_main(argc, argv);
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        if (streq(argv[1], COMMANDS[i].name))
            return COMMANDS[i].run(argc - 1, argv + 1);
    return usage_error(NULL, "there is no command \"%s\"", argv[1]);
}

/* Debian's libcurl loads GnuTLS for LDAP and RTMP, which kpad never speaks. GnuTLS sets itself up in 1 MiB of
 * memory unless the program has this function, which gnutls.h calls GNUTLS_SKIP_GLOBAL_INIT. */
int skip_gnutls(void) __asm__("_gnutls_global_init_skip");
int skip_gnutls(void)
{
    return 1;
}

int main(int argc, char **argv)
{
    int status = run(argc, argv);

    if (fflush(stdout) != 0 || ferror(stdout))
        return fail("cannot write the output: %m");
    return status;
}

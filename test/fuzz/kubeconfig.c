/* Reading a kubeconfig opens no connection and runs no plugin. */
#include "kube/kubeconfig.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct kubeconfig config;
    struct err err = {0};

    if (kubeconfig_load(&config, &(struct kube_options){.kubeconfig = as_file(data, size)}, &err)) {
        assert(*config.server);
        arena_free(config.arena);
    } else {
        assert(*err.text);
    }
    return 0;
}

/* Where the API server is and how to sign in to it: from kubeconfig files, or from the pod's own account. */
#pragma once

#include "base/arena.h"
#include "base/err.h"
#include "kube/options.h"

/* Every string is "" when it is not set. */
struct pem_source {
    const char *file, *data;
};

struct exec_config {
    const char *command, *api_version, *install_hint;
    const char **arguments;   /* the command first; ends with NULL */
    const char **environment; /* NAME=value, on top of kpad's own; ends with NULL */
};

struct kubeconfig {
    struct arena arena;    /* owns every string */
    const char *server;    /* without a trailing slash */
    const char *namespace; /* of the context */
    const char *tls_server_name, *proxy_url;
    bool insecure;
    struct pem_source authority, certificate, key;
    const char *token, *token_file, *username, *password;
    struct exec_config exec;
};

/* On success the caller frees the arena. */
bool kubeconfig_load(struct kubeconfig *config, const struct kube_options *options, struct err *err);

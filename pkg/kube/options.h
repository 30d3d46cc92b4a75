/* How to find the API server, as the flags say. */
#pragma once

#include <stdbool.h>

struct kube_options {
    const char *kubeconfig; /* --kubeconfig; NULL for $KUBECONFIG, ~/.kube/config, then in-cluster */
    const char *context, *cluster, *server; /* overrides, or NULL */
    const char *service_account_dir;        /* NULL for the usual place */
    bool read_only;                         /* anything but a GET is a bug, and asserts */
};

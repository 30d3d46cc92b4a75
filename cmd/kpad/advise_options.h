/* The flags of `kpad advise`. */
#pragma once

#include "advise/advice.h"
#include "advise/prometheus.h"
#include "kube/client.h"

/* Zero-initialise it. Texts are borrowed from the arguments, or live in the manifests' arena. */
struct advise_options {
    struct prometheus_options server;
    const char *shown_url;             /* without a user or password */
    int64_t since, until;              /* Unix time */
    const char *namespace, *html_path; /* each may be NULL */
    struct kube_options kube;          /* with neither a kubeconfig nor a context, no cluster is read */
    struct buf matchers;               /* as the survey takes them */
    struct manifests manifests;
    struct advice_options advice; /* but for its manifests and its work */
    double price, gpu_price;
    bool json, thorough;
};

/* Returns whether the command goes on. After --help or a complaint it does not, and exits with `status`. */
bool advise_options_read(struct advise_options *options, int argc, char **argv, int *status);
void advise_options_free(struct advise_options *options);

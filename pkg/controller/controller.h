/* The daemon: watches the cluster, takes in load, plans each revision and writes what differs. */
#pragma once

#include <ev.h>

#include "base/err.h"
#include "kube/client.h"

struct controller;

/* The strings must outlive the controller. */
struct controller_options {
    const char *version;
    const char *namespace, *pod_name, *pod_ip, *cluster_domain;
    const char *logging_config, *observability_config, *election_config; /* names of ConfigMaps */
    const char *bind_address;                                            /* NULL for every address */
    int port, peer_port;
    const char *explain_host;
    int explain_port;
    double qps, burst; /* a limit on writes; 0 for none */
    bool dry_run;
    /* The controller cannot go on, and has logged why. */
    void (*failed)(void *arg);
    void *arg;
};

/* Borrows `kube`. */
struct controller *controller_new(struct ev_loop *loop, struct kube *kube,
                                  const struct controller_options *options, struct err *err);
/* Stops writing, hands over its Leases and calls `done`, perhaps before it returns. */
void controller_stop(struct controller *controller, void (*done)(void *arg), void *arg);
void controller_free(struct controller *controller); /* accepts NULL */

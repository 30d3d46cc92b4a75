/* What the daemon takes from its command line and its environment. */
#pragma once

#include "controller/controller.h"
#include "net/host_port.h"

#define DEFAULT_EXPLAIN_ADDRESS "127.0.0.1:8008"
#define GO_ON (-1)

/* It points into itself, the arguments and the environment. */
struct daemon_options {
    struct kube_options kube;
    struct controller_options controller;
    struct host_port explain_address;
    char cluster_domain[256];
};

/* Returns GO_ON, or the status to exit with, having printed why. Sets the log's format. */
int daemon_options_read(struct daemon_options *options, int argc, char **argv);

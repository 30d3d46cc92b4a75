/* The report port: the activators' and peers' WebSockets, and the kubelet's probes. */
#pragma once

#include <ev.h>

#include "base/err.h"
#include "stats/report.h"

struct report_server;

struct report_server_options {
    const char *address; /* NULL for every address, IPv4 and IPv6 */
    int port;
    report_fn *received;
    /* Asked of a handshake whose Host starts with "autoscaler-bucket", with the Host's first label. */
    bool (*holds_bucket)(void *arg, const char *bucket_name);
    void *arg;
    struct report_drops *drops; /* must outlive the server */
};

struct report_server *report_server_new(struct ev_loop *loop, const struct report_server_options *options,
                                        struct err *err);
/* Tells each client that the server is restarting, without waiting. Accepts NULL. */
void report_server_free(struct report_server *server);

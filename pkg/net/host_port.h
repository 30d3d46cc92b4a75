/* A host and a port, as people write them. */
#pragma once

#include "base/err.h"

struct host_port {
    char host[256]; /* without brackets; may be empty */
    int port;
};

/* Reads "host:port", "[::1]:port" or ":port". */
bool host_port_parse(struct host_port *address, const char *text, struct err *err);
bool port_parse(int *port, const char *text, struct err *err);
bool host_port_is_loopback(const struct host_port *address);

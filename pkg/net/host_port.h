/* A host and a port, as people write them. */
#pragma once

#include "base/err.h"

struct host_port {
    char host[256]; /* without brackets; may be empty */
    int port;       /* 0 where none was given */
};

/* Reads "host", "host:port", ":port", "::1", "[::1]" or "[::1]:port". */
bool host_port_split(struct host_port *address, const char *text, struct err *err);
/* The same, but it insists on the port. */
bool host_port_parse(struct host_port *address, const char *text, struct err *err);
bool port_parse(int *port, const char *text, struct err *err);
bool host_port_is_loopback(const struct host_port *address);
/* Those of a URL. Without a port, it has 443 for https and otherwise 80. The host is in lower case. */
bool host_port_of_url(struct host_port *address, const char *url);
/* As a URL has them, with brackets around an IPv6 address. The caller frees it. */
char *host_port_format(const char *host, int port);

/* A host and a port, as people write them. */
#pragma once

#include "base/err.h"

struct address {
    char host[256]; /* without brackets; may be empty */
    int port;
};

/* Reads "host:port", "[::1]:port" or ":port". */
bool address_parse(struct address *address, const char *text, struct err *err);
bool port_parse(int *port, const char *text, struct err *err);
bool address_is_loopback(const struct address *address);

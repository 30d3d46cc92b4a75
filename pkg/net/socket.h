/* Non-blocking TCP sockets, IPv4 and IPv6 alike. */
#pragma once

#include <errno.h>
#include <netinet/in.h>

#include "base/err.h"

union address {
    struct sockaddr any; /* the family is AF_UNSPEC for no address */
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

_Static_assert(offsetof(struct sockaddr_in, sin_port) == offsetof(struct sockaddr_in6, sin6_port),
               "the port can be used without knowing the family");
_Static_assert(sizeof(union address) == sizeof(struct sockaddr_in6), "zeroing v6 zeroes the whole address");

struct address_text {
    char text[INET6_ADDRSTRLEN + sizeof "[]:65535"];
};

/* `ip` is a literal without brackets. Anything else returns false, and leaves no address. */
bool address_parse(union address *address, const char *ip, int port);
struct address_text address_format(const union address *address); /* 10.0.0.1:80, [fd00::1]:80 */

/* Listens on `host`, or on every address if it is NULL or empty. A name is looked up, which blocks, so this
 * is for start-up. Returns -1 on failure. */
int socket_listen(const char *host, int port, struct err *err);
int socket_port(int fd);
/* Starts to connect; the socket turns writable when that is settled. Returns -1 with errno set on failure. */
int socket_dial(const union address *address);
void socket_set(int fd, int level, int option, int value); /* for tuning, so a refusal is ignored */

static inline bool would_block(void)
{
    return errno == EAGAIN || errno == EINTR;
}

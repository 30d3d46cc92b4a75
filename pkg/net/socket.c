#include "net/socket.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <unistd.h>

/* The kernel's buffers count against the pod's memory too, and would grow to megabytes a client. */
enum { SERVER_RECEIVE_BUFFER = 32 << 10, SERVER_SEND_BUFFER = 128 << 10, BACKLOG = 1024 };

bool address_parse(union address *address, const char *ip, int port)
{
    *address = (union address){.v6.sin6_port = htons((uint16_t)port)}; /* where IPv4 has its port too */
    if (inet_pton(AF_INET, ip, &address->v4.sin_addr) == 1)
        address->any.sa_family = AF_INET;
    else if (inet_pton(AF_INET6, ip, &address->v6.sin6_addr) == 1)
        address->any.sa_family = AF_INET6;
    return address->any.sa_family != AF_UNSPEC;
}

struct address_text address_format(const union address *address)
{
    struct address_text out;
    char ip[INET6_ADDRSTRLEN] = "?";
    bool v6 = address->any.sa_family == AF_INET6;
    inet_ntop(address->any.sa_family, v6 ? (const void *)&address->v6.sin6_addr : &address->v4.sin_addr, ip,
              sizeof ip);
    snprintf(out.text, sizeof out.text, v6 ? "[%s]:%hu" : "%s:%hu", ip, ntohs(address->v4.sin_port));
    return out;
}

void socket_set(int fd, int level, int option, int value)
{
    (void)setsockopt(fd, level, option, &value, sizeof value);
}

static int open_socket(const union address *address)
{
    return socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static int give_up(int fd)
{
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

static int listen_at(const union address *address)
{
    int fd = open_socket(address);
    if (fd < 0)
        return -1;
    socket_set(fd, SOL_SOCKET, SO_REUSEADDR, 1);
    socket_set(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    /* Accepted sockets inherit these. */
    socket_set(fd, IPPROTO_TCP, TCP_NODELAY, 1);
    socket_set(fd, SOL_SOCKET, SO_RCVBUF, SERVER_RECEIVE_BUFFER);
    socket_set(fd, SOL_SOCKET, SO_SNDBUF, SERVER_SEND_BUFFER);
    return bind(fd, &address->any, sizeof *address) == 0 && listen(fd, BACKLOG) == 0 ? fd : give_up(fd);
}

static bool look_up(union address *address, const char *host, int port, struct err *err)
{
    struct addrinfo *found;
    int result = getaddrinfo(host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (result != 0 || !found)
        return err_set(err, "cannot listen on \"%s\": %s", host, gai_strerror(result));
    const struct addrinfo *best = found; /* IPv4 if there is one, which is what "localhost" usually means */
    for (const struct addrinfo *each = found; each && best->ai_family != AF_INET; each = each->ai_next) {
        if (each->ai_family == AF_INET)
            best = each;
    }
    memcpy(address, best->ai_addr, MIN(best->ai_addrlen, sizeof *address));
    address->v4.sin_port = htons((uint16_t)port);
    freeaddrinfo(found);
    return true;
}

int socket_listen(const char *host, int port, struct err *err)
{
    if (port < 0 || port > UINT16_MAX) {
        err_set(err, "cannot listen on port %d: there is no such port", port);
        return -1;
    }
    bool everywhere = !host || !*host;
    union address address;
    if (!address_parse(&address, everywhere ? "::" : host, port) && !look_up(&address, host, port, err))
        return -1;
    int fd = listen_at(&address);
    if (fd < 0 && everywhere && errno != EADDRINUSE) { /* the machine may have no IPv6 */
        address_parse(&address, "0.0.0.0", port);
        fd = listen_at(&address);
    }
    if (fd < 0) {
        const char *cause = strerror(errno);
        err_set(err, "cannot listen on %s: %s", address_format(&address).text, cause);
    }
    return fd;
}

int socket_port(int fd)
{
    union address address = {.v6 = {0}};
    socklen_t length = sizeof address;
    return getsockname(fd, &address.any, &length) == 0 ? ntohs(address.v4.sin_port) : -1;
}

int socket_dial(const union address *address)
{
    int fd = open_socket(address);
    if (fd < 0)
        return -1;
    return connect(fd, &address->any, sizeof *address) == 0 || errno == EINPROGRESS ? fd : give_up(fd);
}

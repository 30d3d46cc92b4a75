#include "net/host_port.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

#include "base/mem.h"
#include "base/parse.h"
#include "net/socket.h"

bool port_parse(int *port, const char *text, struct err *err)
{
    int32_t number;

    if (!parse_int32(text, &number) || number < 1 || number > UINT16_MAX)
        return err_set(err, "\"%s\" is not a port from 1 to 65535", text);
    *port = number;
    return true;
}

bool host_port_parse(struct host_port *address, const char *text, struct err *err)
{
    const char *colon = strrchr(text, ':');
    size_t length = colon ? (size_t)(colon - text) : 0;
    bool bracketed = length >= 2 && text[0] == '[' && colon[-1] == ']';

    if (!colon || length >= sizeof address->host || (!bracketed && memchr(text, ':', length)))
        return err_set(err, "\"%s\" is not a host and a port, such as 127.0.0.1:8008 or [::1]:8008", text);
    snprintf(address->host, sizeof address->host, "%.*s", (int)length - 2 * bracketed, text + bracketed);
    return port_parse(&address->port, colon + 1, err);
}

bool host_port_is_loopback(const struct host_port *address)
{
    union address parsed;

    if (!address_parse(&parsed, address->host, address->port))
        return false;
    if (parsed.any.sa_family == AF_INET)
        return ntohl(parsed.v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return IN6_IS_ADDR_LOOPBACK(&parsed.v6.sin6_addr);
}

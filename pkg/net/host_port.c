#include "net/host_port.h"

#include <arpa/inet.h>
#include <glib.h>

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

static bool refuse(const char *text, struct err *err)
{
    return err_set(err, "\"%s\" is not a host and a port, such as 127.0.0.1:8008 or [::1]:8008", text);
}

bool host_port_split(struct host_port *address, const char *text, struct err *err)
{
    bool bracketed = *text == '[', bare_v6 = !bracketed && strchr(text, ':') != strrchr(text, ':');
    size_t length = strcspn(text + bracketed, bracketed ? "]" : bare_v6 ? "" : ":");
    const char *rest = text + bracketed + length;

    if (length >= sizeof address->host || (bracketed && *rest++ != ']') || (*rest && *rest != ':'))
        return refuse(text, err);
    *address = (struct host_port){0};
    memcpy(address->host, text + bracketed, length);
    return !*rest || port_parse(&address->port, rest + 1, err);
}

bool host_port_parse(struct host_port *address, const char *text, struct err *err)
{
    return host_port_split(address, text, err) && (address->port > 0 || refuse(text, err));
}

bool host_port_of_url(struct host_port *address, const char *url)
{
    char *lower = g_ascii_strdown(url, -1), *host = NULL;
    bool valid = g_uri_split_network(lower, G_URI_FLAGS_ENCODED, NULL, &host, &address->port, NULL) &&
                 g_strlcpy(address->host, host, sizeof address->host) < sizeof address->host &&
                 !strpbrk(host, SPACE);

    if (valid && address->port < 0)
        address->port = has_prefix(lower, "https:") ? 443 : 80;
    g_free(host);
    g_free(lower);
    return valid;
}

char *host_port_format(const char *host, int port)
{
    return xasprintf(strchr(host, ':') ? "[%s]:%d" : "%s:%d", host, port);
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

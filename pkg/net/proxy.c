#include "net/proxy.h"

#include <arpa/inet.h>
#include <glib.h>

#include "base/env.h"
#include "base/parse.h"
#include "net/host_port.h"

struct ip {
    int bits; /* 32 or 128; 0 for text that is no address */
    unsigned char bytes[16];
};

static struct ip parse_ip(const char *text)
{
    struct ip ip = {0};
    if (inet_pton(AF_INET, text, ip.bytes) == 1)
        ip.bits = 32;
    else if (inet_pton(AF_INET6, text, ip.bytes) == 1)
        ip.bits = 128;
    return ip;
}

static bool in_network(const struct ip *ip, struct ip network, int prefix)
{
    if (!ip->bits || ip->bits != network.bits || prefix < 0 || prefix > ip->bits)
        return false;
    for (int bit = 0; bit < prefix; bit++)
        if ((ip->bytes[bit / 8] ^ network.bytes[bit / 8]) & 0x80 >> bit % 8)
            return false;
    return true;
}

/* example.com stands for itself and all below it; .example.com and *.example.com only for what is below. */
static bool in_domain(const char *host, const char *domain)
{
    domain += has_prefix(domain, "*.");
    if (!*domain || !g_str_has_suffix(host, domain))
        return false;
    size_t before = strlen(host) - strlen(domain);
    return *domain == '.' || before == 0 || host[before - 1] == '.';
}

static bool entry_covers(char *entry, const struct host_port *server)
{
    struct ip ip = parse_ip(server->host);
    struct host_port listed;
    if (streq(entry, "*"))
        return true;
    char *slash = strchr(entry, '/');
    if (slash) {
        int32_t prefix;
        *slash = '\0';
        return parse_int32(slash + 1, &prefix) && in_network(&ip, parse_ip(entry), prefix);
    }
    if (!host_port_split(&listed, entry, &(struct err){0}) || (listed.port && listed.port != server->port))
        return false;
    return ip.bits ? in_network(&ip, parse_ip(listed.host), ip.bits) : in_domain(server->host, listed.host);
}

static bool is_exempt(const struct host_port *server)
{
    char *list = xasprintf("127.0.0.0/8,::1,%s", env_or("NO_PROXY", env_or("no_proxy", ""))), *rest = list;
    bool exempt = streq(server->host, "localhost");
    while (rest && !exempt) {
        char *entry = g_ascii_strdown(strsep(&rest, ","), -1);
        exempt = entry_covers(g_strstrip(entry), server);
        g_free(entry);
    }
    free(list);
    return exempt;
}

const char *proxy_for(const char *url)
{
    struct host_port server;
    if (!host_port_of_url(&server, url) || is_exempt(&server))
        return "";
    return g_ascii_strncasecmp(url, "https:", strlen("https:")) == 0
               ? env_or("HTTPS_PROXY", env_or("https_proxy", ""))
               : env_or("HTTP_PROXY", env_or("http_proxy", ""));
}

#include "net/proxy.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <glib.h>

#include "base/mem.h"
#include "base/parse.h"

struct ip {
    int bits; /* 32 or 128; 0 for text that is no address */
    unsigned char bytes[16];
};

struct server {
    const char *host, *port; /* in lower case, and without the brackets of IPv6 */
    struct ip ip;
};

static const char *variable(const char *upper, const char *lower)
{
    const char *value = getenv(upper);
    if (!value || !*value)
        value = getenv(lower);
    return value ? value : "";
}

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

/* Cuts host, host:port, [host] or [host]:port in two. The port is "" if there is none. */
static const char *cut_port(char *text, const char **port)
{
    char *end = strchr(text, *text == '[' ? ']' : ':');
    *port = "";
    if (!end || parse_ip(text).bits)
        return text;
    *port = end + 1 + (*end == ']' && end[1] == ':');
    *end = '\0';
    return text + (*text == '[');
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

static bool entry_covers(char *entry, const struct server *server)
{
    if (streq(entry, "*"))
        return true;
    char *slash = strchr(entry, '/');
    if (slash) {
        int32_t prefix;
        *slash = '\0';
        return parse_int32(slash + 1, &prefix) && in_network(&server->ip, parse_ip(entry), prefix);
    }
    const char *port, *host = cut_port(entry, &port);
    if (*port && !streq(port, server->port))
        return false;
    return server->ip.bits ? in_network(&server->ip, parse_ip(host), server->ip.bits)
                           : in_domain(server->host, host);
}

static bool is_exempt(const struct server *server)
{
    char *list = xasprintf("127.0.0.0/8,::1,%s", variable("NO_PROXY", "no_proxy")), *rest = list;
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
    CURLU *parts = curl_url();
    char *scheme = NULL, *host = NULL, *port = NULL;
    const char *proxy = "";
    if (!curl_url_set(parts, CURLUPART_URL, url, 0) && !curl_url_get(parts, CURLUPART_SCHEME, &scheme, 0) &&
        !curl_url_get(parts, CURLUPART_HOST, &host, 0) &&
        !curl_url_get(parts, CURLUPART_PORT, &port, CURLU_DEFAULT_PORT)) {
        char *lower = g_ascii_strdown(host, -1);
        const char *no_port, *bare = cut_port(lower, &no_port);
        if (!is_exempt(&(struct server){bare, port, parse_ip(bare)}))
            proxy = streq(scheme, "https") ? variable("HTTPS_PROXY", "https_proxy")
                                           : variable("HTTP_PROXY", "http_proxy");
        g_free(lower);
    }
    curl_free(scheme);
    curl_free(host);
    curl_free(port);
    curl_url_cleanup(parts);
    return proxy;
}

/* Cluster DNS for a kpad under test, loaded with LD_PRELOAD. Every name leads to the address and the port of
 * the harness's ServiceNetwork, so no real name is looked up, and port 80 needs no privileges. */
#include <arpa/inet.h>
#include <dlfcn.h>
#include <netdb.h>
#include <stdlib.h>

int getaddrinfo(const char *name, const char *service, const struct addrinfo *req, struct addrinfo **pai)
{
    __typeof__(getaddrinfo) *real = dlsym(RTLD_NEXT, "getaddrinfo");
    struct in6_addr address;
    if (!name || inet_pton(AF_INET, name, &address) == 1 || inet_pton(AF_INET6, name, &address) == 1)
        return real(name, service, req, pai);
    return real(getenv("SERVICE_NETWORK_IP"), getenv("SERVICE_NETWORK_PORT"), req, pai);
}

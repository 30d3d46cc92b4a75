#include "controller/peers.h"

#include "buckets/certificates.h"
#include "net/host_port.h"
#include "net/identity.h"

struct peers {
    struct peers_options options;
    struct identity *identity;
    struct certificates *certificates;
    char *trusted; /* the replicas' certificates, as last read */
    struct page_server *server;
};

static void take_certificates(void *arg, const char *certificates)
{
    struct peers *peers = arg;

    free(peers->trusted);
    peers->trusted = xstrdup(certificates);
    identity_trust(peers->identity, certificates);
}

/* The first handshake between two replicas fails, and makes them known to each other for the next. */
static SSL *secure(void *arg, int fd)
{
    struct peers *peers = arg;

    certificates_refresh(peers->certificates);
    return identity_accept(peers->identity, fd);
}

static bool render(void *arg, struct page *page)
{
    const struct peers *peers = arg;

    return peers->options.render(peers->options.arg, page);
}

struct peers *peers_new(const struct peers_options *options, struct err *err)
{
    struct identity *identity = identity_new(err);

    if (!identity)
        return NULL;

    struct peers *peers = xcalloc(1, sizeof *peers);
    const char *certificate = identity_certificate(identity);

    *peers = (struct peers){.options = *options, .identity = identity, .trusted = xstrdup(certificate)};
    peers->certificates = certificates_new(
        options->kube, &(struct certificates_options){options->namespace, identity_name(identity),
                                                      certificate, take_certificates, peers});
    peers->server = page_server_new(options->loop,
                                    &(struct page_server_options){.address = options->bind_address,
                                                                  .port = options->port,
                                                                  .secure = secure,
                                                                  .render = render,
                                                                  .arg = peers},
                                    err);
    if (peers->server)
        return peers;
    peers_free(peers);
    return NULL;
}

void peers_free(struct peers *peers)
{
    if (!peers)
        return;
    page_server_free(peers->server);
    certificates_free(peers->certificates);
    identity_free(peers->identity);
    free(peers->trusted);
    free(peers);
}

/* A holder takes questions on the host where it takes reports, at ws://HOST:PORT. */
static void add_holder(cJSON *addresses, struct bucket_holder holder, int port)
{
    struct host_port reports;

    if (!holder.urls[0] || JSON_AT(addresses, holder.name) || !host_port_of_url(&reports, holder.urls[0]))
        return;

    char *address = host_port_format(reports.host, port);

    cJSON_AddStringToObject(addresses, holder.name, address);
    free(address);
}

void peers_introduce(struct peers *peers, struct page *page)
{
    const struct buckets *buckets = ownership_buckets(peers->options.ownership);
    cJSON *json = cJSON_CreateObject(), *addresses = cJSON_AddObjectToObject(json, "addresses");

    for (int bucket = 0; bucket < buckets_count(buckets); bucket++)
        add_holder(addresses, buckets_holder(buckets, bucket), peers->options.port);
    if (addresses->child) {
        char *pass = identity_issue_pass(peers->identity);

        cJSON_AddStringToObject(json, "pass", pass ? pass : "");
        cJSON_AddStringToObject(json, "trusted", peers->trusted);
        cJSON_AddStringToObject(json, "error", certificates_error(peers->certificates));
        certificates_refresh(peers->certificates);
        free(pass);
    }

    page->content_type = "application/json";
    json_finish_into(&page->body, json);
}

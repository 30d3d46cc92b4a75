/* Lets `kpad explain` in one replica's pod ask the other replicas, and lets nobody else ask them.
 *
 * The command gets a pass from its own replica, over loopback, and shows it at the others' peer port. Both
 * sides of that TLS connection are checked against the certificates in a Lease. Nothing is written until
 * someone asks. */
#pragma once

#include "controller/ownership.h"
#include "net/page_server.h"

#define PEERS_PATH "/peers"

struct peers;

/* All that it points to must outlive the peers. The ownership must have begun. */
struct peers_options {
    struct ev_loop *loop;
    struct kube *kube;
    const struct ownership *ownership;
    const char *namespace;
    const char *bind_address; /* NULL for every address */
    int port;
    page_fn *render; /* what the peer port serves */
    void *arg;
};

struct peers *peers_new(const struct peers_options *options, struct err *err);
void peers_free(struct peers *peers); /* accepts NULL */

/* Answers PEERS_PATH, for loopback alone: the other holders of buckets, and what it takes to ask them. */
void peers_introduce(struct peers *peers, struct page *page);

/* The replicas' certificates, kept as annotations of one Lease. Only those who may write Leases in the system
 * namespace can join, and they could take the buckets anyway. Reading it gives away no secret. */
#pragma once

#include "kube/client.h"

#define ROSTER_LEASE "kpad-replicas"

struct roster;

/* The strings must outlive the roster. */
struct roster_options {
    const char *namespace;
    const char *name, *certificate; /* this replica's entry */
    /* All entries, this replica's too, one after the other. Borrowed. */
    void (*read)(void *arg, const char *certificates);
    void *arg;
};

struct roster *roster_new(struct kube *kube, const struct roster_options *options);
void roster_free(struct roster *roster); /* accepts NULL */

/* Adds this replica and reads the others, unless it has just done so. Whoever needs the result asks again. */
void roster_refresh(struct roster *roster);
/* Why the last refresh failed, or "". Borrowed until the next turn of the loop. */
const char *roster_error(const struct roster *roster);

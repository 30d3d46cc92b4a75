/* The replicas' certificates, kept as annotations of one Lease. Only those who may write Leases in the system
 * namespace can join, and they could take the buckets anyway. Reading it gives away no secret. */
#pragma once

#include "kube/client.h"

struct certificates;

/* The strings must outlive the list. */
struct certificates_options {
    const char *namespace;
    const char *name, *certificate; /* this replica's entry */
    /* All entries, this replica's too, one after the other. Borrowed. */
    void (*read)(void *arg, const char *certificates);
    void *arg;
};

struct certificates *certificates_new(struct kube *kube, const struct certificates_options *options);
void certificates_free(struct certificates *list); /* accepts NULL */

/* Adds this replica and reads the others, unless it has just done so. Whoever needs the result asks again. */
void certificates_refresh(struct certificates *list);
/* Why the last refresh failed, or "". Borrowed until the next turn of the loop. */
const char *certificates_error(const struct certificates *list);

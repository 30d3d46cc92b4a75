/* Points a bucket's Service at this pod, for peers that a mesh keeps from dialling its IP.
 *
 * The objects are exactly stock's, and stay behind for the next holder: stock rewrites only their addresses,
 * and exits if it cannot. */
#pragma once

#include "buckets/options.h"
#include "kube/client.h"

struct bucket_service;

/* Starts at once and retries until it is done or freed. `options` and `name` must outlive it. */
struct bucket_service *bucket_service_new(struct ev_loop *loop, struct kube *kube,
                                          const struct buckets_options *options, const char *name);
void bucket_service_free(struct bucket_service *service); /* accepts NULL */

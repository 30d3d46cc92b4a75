/* The client's long GETs, whose bodies are read as they arrive. Private to this package. */
#pragma once

#include "base/buf.h"
#include "kube/client.h"

/* Gets the body of a 2xx answer. It may cancel its call. */
typedef void kube_bytes_fn(void *arg, const char *bytes, size_t length);

/* Like kube_send. `query` is escaped already, and the reply has no body on success. */
struct kube_call *kube_stream(struct kube *kube, const struct kube_request *request, const char *query,
                              kube_bytes_fn *bytes, kube_done_fn *done, void *arg);
struct ev_loop *kube_loop(const struct kube *kube);

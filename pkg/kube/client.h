/* Requests to the API server. Knows no Knative. */
#pragma once

#include <ev.h>

#include "base/json.h"
#include "base/kube_resource.h"
#include "base/times.h"
#include "kube/options.h"

struct kube;
struct kube_call;

enum kube_verb { KUBE_GET, KUBE_CREATE, KUBE_UPDATE, KUBE_MERGE_PATCH, KUBE_JSON_PATCH, KUBE_DELETE };

/* Nothing in it needs to outlive kube_send. */
struct kube_request {
    enum kube_verb verb;
    const struct kube_resource *resource;
    const char *namespace, *name, *subresource; /* each may be NULL */
    const char *body;
    msec timeout;   /* 0 for the default of 15 s */
    msec not_after; /* monotonic; unless 0, none of the request is sent later than this */
};

/* Valid until the callback returns. */
struct kube_reply {
    int status;        /* 0 when there was no answer, and a write's outcome is unknown */
    const cJSON *body; /* NULL unless it was JSON */
    const char *error; /* "" on 2xx; else one line with the cause and, for a missing right or CRD, the mend */
    msec retry_after;  /* 0 unless the server named a wait */
};

static inline bool kube_ok(const struct kube_reply *reply)
{
    return reply->status / 100 == 2;
}

typedef void kube_done_fn(void *arg, const struct kube_reply *reply);

struct kube *kube_new(struct ev_loop *loop, const struct kube_options *options, struct err *err);
void kube_free(struct kube *kube); /* after its watches and recorders; ends open calls without calling back */

/* Calls `done` exactly once, never before returning, unless cancelled. Retries only a 401, once. */
struct kube_call *kube_send(struct kube *kube, const struct kube_request *request, kube_done_fn *done,
                            void *arg);
void kube_cancel(struct kube_call *call); /* accepts NULL */

/* Gets the body of a 2xx answer as it arrives. It may cancel its call. */
typedef void kube_bytes_fn(void *arg, const char *bytes, size_t length);

/* Like kube_send, for a long GET. `query` is escaped already, and the reply has no body on success. */
struct kube_call *kube_stream(struct kube *kube, const struct kube_request *request, const char *query,
                              kube_bytes_fn *bytes, kube_done_fn *done, void *arg);
struct ev_loop *kube_loop(const struct kube *kube);
/* That of the kubeconfig's context, or "default". Borrowed. */
const char *kube_namespace(const struct kube *kube);

enum { KUBE_STATUS_LIMIT = 600 };
/* Failed requests, lists and watches so far, by HTTP status; 0 counts those without an answer. */
uint64_t kube_error_count(const struct kube *kube, int status);

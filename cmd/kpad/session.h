/* The API server as a command uses it: with the user's own rights, one request at a time, waiting for each.
 */
#pragma once

#include "kube/client.h"
#include "kube/watch.h"

/* NULL on failure. */
struct kube *session_open(const struct kube_options *options, struct err *err);
void session_close(struct kube *kube); /* accepts NULL */

/* Calls `take` with each object, which it borrows. */
bool session_list(struct kube *kube, struct kube_selection selection,
                  void (*take)(void *arg, const cJSON *object), void *arg, struct err *err);
/* Returns the HTTP status, or 0 without an answer. `err` is set unless that is a success. */
int session_send(struct kube *kube, struct kube_request request, struct err *err);

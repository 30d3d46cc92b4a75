/* Keeps the sign-in current, and puts it on requests. */
#pragma once

#include <curl/curl.h>

#include <ev.h>

#include "kube/kubeconfig.h"

struct credentials;

/* A plugin run has ended. `error` is "" on success. */
typedef void credentials_renewed_fn(void *arg, const char *error);

/* `config` must outlive the result. */
struct credentials *credentials_new(struct ev_loop *loop, const struct kubeconfig *config,
                                    credentials_renewed_fn *renewed, void *arg, struct err *err);
void credentials_free(struct credentials *credentials); /* accepts NULL */

/* False while a plugin has to be asked first: it is started, and `renewed` follows. */
bool credentials_ready(struct credentials *credentials);
/* Returns the credentials' edition, for credentials_rejected. */
unsigned credentials_apply(struct credentials *credentials, CURL *easy, struct curl_slist **headers);
/* The server answered 401. Returns whether another try could fare better. */
bool credentials_rejected(struct credentials *credentials, unsigned edition);

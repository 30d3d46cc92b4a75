/* A server's TLS, with the settings and the rules of Knative's METRICS_PROMETHEUS_TLS_* variables. */
#pragma once

#include <openssl/types.h>

#include "base/err.h"

/* NULL and "" both mean unset. */
struct tls_options {
    const char *cert, *key;
    const char *client_auth; /* none, optional or require */
    const char *client_ca;
    const char *min_version, *max_version; /* 1.2 or 1.3; the default for both is 1.3 */
    const char *cipher_suites, *curves;    /* lists with commas, in Go's spelling */
};

struct tls;

/* Makes the session for an accepted socket, as tls_accept does. */
typedef SSL *tls_accept_fn(void *arg, int fd);

/* False only if the options ask for plain text; contradictory ones are for tls_new to refuse. */
bool tls_wanted(const struct tls_options *options);
struct tls *tls_new(const struct tls_options *options, struct err *err); /* copies the options */
void tls_free(struct tls *tls);                                          /* accepts NULL */

/* The server's end of an accepted socket. The caller frees it with SSL_free. NULL on failure. */
SSL *tls_session_new(SSL_CTX *context, int fd);
/* A session on an accepted socket, with the files as they are now, or as they last were valid. The caller
 * frees it with SSL_free. NULL on failure. */
SSL *tls_accept(struct tls *tls, int fd);

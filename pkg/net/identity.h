/* Mutual TLS among processes that share no authority. Each makes a key that never leaves its memory, and a
 * certificate that the others learn by some way that they trust. */
#pragma once

#include <openssl/types.h>

#include "base/err.h"

struct identity;

struct identity *identity_new(struct err *err);
void identity_free(struct identity *identity); /* accepts NULL */

/* Both are borrowed. */
const char *identity_name(const struct identity *identity);        /* random, in hexadecimal digits */
const char *identity_certificate(const struct identity *identity); /* in PEM */

/* A new key and its certificate, in PEM, with which a client can speak for this identity for a few minutes.
 * The caller frees the text. NULL on failure. */
char *identity_issue_pass(const struct identity *identity);

/* From now on, admits the passes of exactly these identities. `certificates` is in PEM. */
void identity_trust(struct identity *identity, const char *certificates);
/* A session on an accepted socket, whose handshake fails without such a pass. The caller frees it with
 * SSL_free. NULL on failure. */
SSL *identity_accept(const struct identity *identity, int fd);

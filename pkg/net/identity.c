#include "net/identity.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "net/tls.h"

/* Each is valid for as long before its making as after, since the nodes' clocks may differ. */
#define PASS_SECONDS (10L * 60)
#define IDENTITY_SECONDS (20L * 365 * 24 * 3600)

/* A key and its certificate. */
struct credential {
    EVP_PKEY *key;
    X509 *certificate;
    char *name;
};

struct identity {
    struct credential own;
    char *pem;
    SSL_CTX *server;
};

static void credential_free(struct credential *credential)
{
    EVP_PKEY_free(credential->key);
    X509_free(credential->certificate);
    free(credential->name);
}

static bool make_authority(X509 *certificate)
{
    X509_EXTENSION *extension = X509V3_EXT_conf_nid(NULL, NULL, NID_basic_constraints, "critical,CA:TRUE");
    bool added = extension && X509_add_ext(certificate, extension, -1);

    X509_EXTENSION_free(extension);
    return added;
}

/* `issuer` may be `made` itself. Free `made` even on failure. */
static bool credential_make(struct credential *made, const struct credential *issuer, long seconds)
{
    uint64_t serial;

    if (RAND_bytes((unsigned char *)&serial, sizeof serial) != 1)
        return false;
    *made = (struct credential){EVP_EC_gen("P-256"), X509_new(), xasprintf("%016jx", (uintmax_t)serial)};

    X509 *certificate = made->certificate;

    return made->key && certificate && X509_set_version(certificate, X509_VERSION_3) &&
           ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial) &&
           X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_ASC,
                                      (const unsigned char *)made->name, -1, -1, 0) &&
           X509_set_issuer_name(certificate, X509_get_subject_name(issuer->certificate)) &&
           X509_gmtime_adj(X509_getm_notBefore(certificate), -seconds) &&
           X509_gmtime_adj(X509_getm_notAfter(certificate), seconds) &&
           X509_set_pubkey(certificate, made->key) && (issuer != made || make_authority(certificate)) &&
           X509_sign(certificate, issuer->key, EVP_sha256());
}

/* `key` may be NULL. */
static char *to_pem(X509 *certificate, EVP_PKEY *key)
{
    BIO *out = BIO_new(BIO_s_mem());
    char *bytes, *text = NULL;

    if (out && PEM_write_bio_X509(out, certificate) &&
        (!key || PEM_write_bio_PrivateKey(out, key, NULL, NULL, 0, NULL, NULL))) {
        long length = BIO_get_mem_data(out, &bytes);

        text = xstrndup(bytes, (size_t)length);
    }
    BIO_free(out);
    return text;
}

/* Nothing is resumed, so each connection is judged by what is trusted then. */
static bool configure(SSL_CTX *server, const struct credential *own)
{
    SSL_CTX_set_verify(server, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, NULL);
    return SSL_CTX_set_min_proto_version(server, TLS1_3_VERSION) && SSL_CTX_set_num_tickets(server, 0) &&
           SSL_CTX_use_certificate(server, own->certificate) && SSL_CTX_use_PrivateKey(server, own->key);
}

struct identity *identity_new(struct err *err)
{
    struct identity *identity = xcalloc(1, sizeof *identity);
    char why[256];

    identity->server = SSL_CTX_new(TLS_server_method());
    if (identity->server && credential_make(&identity->own, &identity->own, IDENTITY_SECONDS) &&
        configure(identity->server, &identity->own))
        identity->pem = to_pem(identity->own.certificate, NULL);
    if (identity->pem)
        return identity;
    ERR_error_string_n(ERR_peek_error(), why, sizeof why);
    ERR_clear_error();
    err_set(err, "cannot make a certificate: %s", why);
    identity_free(identity);
    return NULL;
}

void identity_free(struct identity *identity)
{
    if (!identity)
        return;
    credential_free(&identity->own);
    SSL_CTX_free(identity->server);
    free(identity->pem);
    free(identity);
}

const char *identity_name(const struct identity *identity)
{
    return identity->own.name;
}

const char *identity_certificate(const struct identity *identity)
{
    return identity->pem;
}

char *identity_issue_pass(const struct identity *identity)
{
    struct credential pass = {0};
    char *pem =
        credential_make(&pass, &identity->own, PASS_SECONDS) ? to_pem(pass.certificate, pass.key) : NULL;

    credential_free(&pass);
    ERR_clear_error();
    return pem;
}

void identity_trust(struct identity *identity, const char *certificates)
{
    X509_STORE *store = X509_STORE_new();
    BIO *in = BIO_new_mem_buf(certificates, -1);

    for (X509 *each; store && in && (each = PEM_read_bio_X509(in, NULL, NULL, "")); X509_free(each))
        X509_STORE_add_cert(store, each);
    if (store)
        SSL_CTX_set_cert_store(identity->server, store);
    BIO_free(in);
    ERR_clear_error(); /* the end of the text counts as one, and libcurl looks at the same queue */
}

SSL *identity_accept(const struct identity *identity, int fd)
{
    return tls_session_new(identity->server, fd);
}

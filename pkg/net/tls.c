#include "net/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/arena.h"
#include "base/buf.h"
#include "base/log.h"
#include "base/parse.h"

struct tls {
    struct arena strings;
    struct tls_options options; /* trimmed, and never NULL */
    SSL_CTX *context;
    uint64_t files_version; /* when the context was made */
    struct log_throttle throttle;
};

static bool is_set(const char *text)
{
    return text && *text;
}

static bool verifies_clients(const char *client_auth)
{
    return *client_auth && strcasecmp(client_auth, "none") != 0;
}

bool tls_wanted(const struct tls_options *options)
{
    struct arena scratch = {0};
    bool verifies = verifies_clients(arena_trimmed(&scratch, options->client_auth));
    arena_free(scratch);
    return verifies || is_set(options->cert) || is_set(options->key) || is_set(options->client_ca);
}

static bool file_error(struct err *err, const char *what, const char *path)
{
    unsigned long code = ERR_peek_error();
    const char *reason =
        ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
    return err_set(err, "cannot use the TLS %s %s: %s", what, path, reason ? reason : "it is not valid");
}

static bool set_identity(SSL_CTX *context, const struct tls_options *options, struct err *err)
{
    static char no_passphrase[] = ""; /* or OpenSSL would wait for one from the terminal */
    SSL_CTX_set_default_passwd_cb_userdata(context, no_passphrase);
    if (!*options->cert || !*options->key)
        return err_set(err, "TLS needs both TLS_CERT and TLS_KEY");
    if (!SSL_CTX_use_certificate_chain_file(context, options->cert))
        return file_error(err, "certificate", options->cert);
    if (!SSL_CTX_use_PrivateKey_file(context, options->key, SSL_FILETYPE_PEM) ||
        !SSL_CTX_check_private_key(context))
        return file_error(err, "key", options->key);
    return true;
}

static bool set_client_auth(SSL_CTX *context, const struct tls_options *options, struct err *err)
{
    const char *mode = options->client_auth;
    if (!verifies_clients(mode))
        return !*options->client_ca ||
               err_set(err, "TLS_CLIENT_CA_FILE is set, so TLS_CLIENT_AUTH must be optional or require");
    bool required = strcasecmp(mode, "require") == 0;
    if (!required && strcasecmp(mode, "optional") != 0)
        return err_set(err, "TLS_CLIENT_AUTH: \"%s\" is not none, optional or require", mode);
    if (!*options->client_ca)
        return err_set(err, "TLS_CLIENT_AUTH is %s, which needs TLS_CLIENT_CA_FILE", mode);
    if (!SSL_CTX_load_verify_file(context, options->client_ca))
        return file_error(err, "client CA", options->client_ca);
    SSL_CTX_set_client_CA_list(context, SSL_load_client_CA_file(options->client_ca));
    /* As in Go, any certificate in the file is trusted, be it a root or not. */
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER | (required ? SSL_VERIFY_FAIL_IF_NO_PEER_CERT : 0), NULL);
    return true;
}

static bool parse_version(const char *name, const char *text, int *version, struct err *err)
{
    *version = streq(text, "1.2") ? TLS1_2_VERSION : TLS1_3_VERSION;
    return !*text || streq(text, "1.2") || streq(text, "1.3") ||
           err_set(err, "%s: \"%s\" is not 1.2 or 1.3", name, text);
}

static bool set_versions(SSL_CTX *context, const struct tls_options *options, struct err *err)
{
    int min, max;
    if (!parse_version("TLS_MIN_VERSION", options->min_version, &min, err) ||
        !parse_version("TLS_MAX_VERSION", options->max_version, &max, err))
        return false;
    if (min > max)
        return err_set(err, "TLS_MAX_VERSION is 1.2, so TLS_MIN_VERSION must be 1.2 too");
    SSL_CTX_set_min_proto_version(context, min);
    SSL_CTX_set_max_proto_version(context, max);
    return true;
}

/* Each adds a name to a list in OpenSSL's spelling, or returns false if there is no such thing. */
typedef bool respell_fn(SSL_CTX *context, const char *name, struct buf *list);

static bool respell_cipher(SSL_CTX *context UNUSED, const char *name, struct buf *list)
{
    const char *spelt = OPENSSL_cipher_name(name);
    if (has_prefix(spelt, "TLS_")) /* one of TLS 1.3, whose suites Go does not let one choose */
        return true;
    return !streq(spelt, "(NONE)") && buf_printf(list, ":%s", spelt);
}

static bool respell_curve(SSL_CTX *context, const char *name, struct buf *list)
{
    size_t start = list->length + 1;
    if (has_prefix(name, "CurveP"))
        buf_printf(list, ":P-%s", name + strlen("CurveP"));
    else
        buf_printf(list, ":%s", name);
    return SSL_CTX_set1_groups_list(context, list->data + start);
}

static bool respell(SSL_CTX *context, const char *variable, const char *names, respell_fn *each,
                    struct buf *list, struct err *err)
{
    bool ok = true;
    char *copy = xstrdup(names), *rest = copy;
    for (const char *name; ok && (name = strsep(&rest, "," SPACE));)
        ok = !*name || each(context, name, list) ||
             err_set(err, "%s: \"%s\" is not supported", variable, name);
    free(copy);
    return ok;
}

static bool set_algorithms(SSL_CTX *context, const struct tls_options *options, struct err *err)
{
    struct buf ciphers = {0}, curves = {0};
    bool ok = respell(context, "TLS_CIPHER_SUITES", options->cipher_suites, respell_cipher, &ciphers, err) &&
              respell(context, "TLS_CURVE_PREFERENCES", options->curves, respell_curve, &curves, err);
    if (ok && ciphers.length && !SSL_CTX_set_cipher_list(context, ciphers.data + 1))
        ok = err_set(err, "TLS_CIPHER_SUITES: \"%s\" is not supported", options->cipher_suites);
    if (ok && curves.length && !SSL_CTX_set1_groups_list(context, curves.data + 1))
        ok = err_set(err, "TLS_CURVE_PREFERENCES: \"%s\" is not supported", options->curves);
    buf_free(&ciphers);
    buf_free(&curves);
    return ok;
}

/* Differs once any of the files has been rewritten or replaced. */
static uint64_t files_version(const struct tls_options *options)
{
    const char *const paths[] = {options->cert, options->key, options->client_ca};
    uint64_t version = 0;
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct stat file = {0};
        (void)stat(paths[i], &file);
        const uint64_t marks[] = {file.st_ino, file.st_size, file.st_ctim.tv_sec, file.st_ctim.tv_nsec};
        for (size_t j = 0; j < COUNT_OF(marks); j++)
            version = version * 1000003 + marks[j];
    }
    return version;
}

static bool load(struct tls *tls, struct err *err)
{
    const struct tls_options *options = &tls->options;
    uint64_t version = files_version(options);
    if (tls->context && version == tls->files_version)
        return true;
    ERR_clear_error();
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    if (!context)
        return err_set(err, "cannot set up TLS");
    bool ok = set_identity(context, options, err) && set_client_auth(context, options, err) &&
              set_versions(context, options, err) && set_algorithms(context, options, err);
    ERR_clear_error();
    if (!ok) {
        SSL_CTX_free(context);
        return false;
    }
    /* No resumption: a cache would grow, and a ticket would outlast a change of CA. */
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(context, 0);
    SSL_CTX_set_options(context, SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_free(tls->context);
    tls->context = context;
    tls->files_version = version;
    return true;
}

struct tls *tls_new(const struct tls_options *options, struct err *err)
{
    struct tls *tls = xcalloc(1, sizeof *tls);
    struct arena *strings = &tls->strings;
    tls->options = (struct tls_options){.cert = arena_trimmed(strings, options->cert),
                                        .key = arena_trimmed(strings, options->key),
                                        .client_auth = arena_trimmed(strings, options->client_auth),
                                        .client_ca = arena_trimmed(strings, options->client_ca),
                                        .min_version = arena_trimmed(strings, options->min_version),
                                        .max_version = arena_trimmed(strings, options->max_version),
                                        .cipher_suites = arena_trimmed(strings, options->cipher_suites),
                                        .curves = arena_trimmed(strings, options->curves)};
    if (load(tls, err))
        return tls;
    tls_free(tls);
    return NULL;
}

void tls_free(struct tls *tls)
{
    if (!tls)
        return;
    SSL_CTX_free(tls->context);
    arena_free(tls->strings);
    free(tls);
}

SSL *tls_session_new(SSL_CTX *context, int fd)
{
    SSL *session = SSL_new(context);
    if (!session || !SSL_set_fd(session, fd)) {
        SSL_free(session);
        return NULL;
    }
    SSL_set_accept_state(session);
    return session;
}

SSL *tls_accept(struct tls *tls, int fd)
{
    struct err err;
    if (!load(tls, &err) && log_due(&tls->throttle))
        log_warning("keeping the previous TLS files: %s", err.text);
    return tls_session_new(tls->context, fd);
}

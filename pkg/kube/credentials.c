#include "kube/credentials.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text_file.h"
#include "kube/plugin.h"

/* The kubelet replaces a projected token well before it expires, so this is early enough. */
static const msec TOKEN_FILE_PERIOD = 50 * SECOND;
static const msec PLUGIN_PAUSE = SECOND; /* a rejected credential must not run the plugin in a loop */

struct credentials {
    struct ev_loop *loop;
    const struct kubeconfig *config;
    credentials_renewed_fn *renewed;
    void *arg;
    char *authorization;     /* the whole header, or NULL */
    char *certificate, *key; /* from the plugin, or NULL */
    unsigned edition;
    msec obtained, expires; /* monotonic */
    struct plugin_run *plugin;
    struct log_throttle complaints;
};

static bool set_token(struct credentials *credentials, const char *token, struct err *err)
{
    while (isspace((unsigned char)*token))
        token++;
    size_t length = strlen(token);
    while (length > 0 && isspace((unsigned char)token[length - 1]))
        length--;
    if (length == 0)
        return err_set(err, "the token is empty");
    for (size_t i = 0; i < length; i++)
        if (!isprint((unsigned char)token[i]))
            return err_set(err, "the token is not one line of printable ASCII");

    char *header = xasprintf("Authorization: Bearer %.*s", (int)length, token);
    if (!credentials->authorization || !streq(header, credentials->authorization))
        credentials->edition++;
    free(credentials->authorization);
    credentials->authorization = header;
    return true;
}

static bool read_token_file(struct credentials *credentials, struct err *err)
{
    const char *path = credentials->config->token_file;
    credentials->expires = clock_mono() + TOKEN_FILE_PERIOD;
    char *token = text_read_file(path, 1, err);
    bool read = token && (set_token(credentials, token, err) || err_prefix(err, "%s", path));
    free(token);
    return read;
}

static void reread_token_file(struct credentials *credentials)
{
    struct err err;
    if (!read_token_file(credentials, &err) && log_due(&credentials->complaints))
        log_warning("keeping the previous token: %s", err.text);
}

static void replace(char **slot, const char *text)
{
    free(*slot);
    *slot = *text ? xstrdup(text) : NULL;
}

static void on_plugin_done(void *arg, const cJSON *status, const char *error)
{
    struct credentials *credentials = arg;
    const char *token = json_text(JSON_AT(status, "token"));
    struct err err;
    credentials->plugin = NULL;
    if (*token && !set_token(credentials, token, &err))
        error = err.text;
    if (!*error) {
        struct instant now = clock_now();
        msec expiry;
        if (!*token)
            replace(&credentials->authorization, "");
        replace(&credentials->certificate, json_text(JSON_AT(status, "clientCertificateData")));
        replace(&credentials->key, json_text(JSON_AT(status, "clientKeyData")));
        credentials->edition++;
        credentials->obtained = now.mono;
        credentials->expires = parse_timestamp(json_text(JSON_AT(status, "expirationTimestamp")), &expiry)
                                   ? now.mono + MAX(expiry - now.wall, PLUGIN_PAUSE)
                                   : NEVER;
    }
    credentials->renewed(credentials->arg, error);
}

struct credentials *credentials_new(struct ev_loop *loop, const struct kubeconfig *config,
                                    credentials_renewed_fn *renewed, void *arg, struct err *err)
{
    struct credentials *credentials = xcalloc(1, sizeof *credentials);
    *credentials = (struct credentials){loop, config, renewed, arg, .expires = NEVER};
    bool usable = !*config->token || set_token(credentials, config->token, err);
    if (*config->token_file)
        usable = read_token_file(credentials, err) || credentials->authorization;
    if (*config->exec.command)
        credentials->expires = LONG_AGO;
    if (usable)
        return credentials;
    credentials_free(credentials);
    return NULL;
}

void credentials_free(struct credentials *credentials)
{
    if (!credentials)
        return;
    plugin_cancel(credentials->plugin);
    free(credentials->authorization);
    free(credentials->certificate);
    free(credentials->key);
    free(credentials);
}

bool credentials_ready(struct credentials *credentials)
{
    const struct kubeconfig *config = credentials->config;
    if (clock_mono() < credentials->expires)
        return true;
    if (*config->token_file) {
        reread_token_file(credentials);
        return true;
    }
    if (!credentials->plugin)
        credentials->plugin = plugin_start(credentials->loop, &config->exec, on_plugin_done, credentials);
    return false;
}

static void set_pem(CURL *easy, struct pem_source source, CURLoption file_option, CURLoption data_option)
{
    struct curl_blob blob = {(void *)source.data, strlen(source.data), CURL_BLOB_COPY};
    if (*source.file)
        curl_easy_setopt(easy, file_option, source.file);
    else if (*source.data)
        curl_easy_setopt(easy, data_option, &blob);
}

unsigned credentials_apply(struct credentials *credentials, CURL *easy, struct curl_slist **headers)
{
    const struct kubeconfig *config = credentials->config;
    struct pem_source certificate = config->certificate, key = config->key;
    if (credentials->certificate) {
        /* libcurl reuses a connection only for the certificate that opened it. */
        certificate = (struct pem_source){"", credentials->certificate};
        key = (struct pem_source){"", credentials->key};
    }
    if (*config->authority.file || *config->authority.data) {
        /* The cluster's authority alone: not the system's as well. */
        curl_easy_setopt(easy, CURLOPT_CAINFO, NULL);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    }
    set_pem(easy, config->authority, CURLOPT_CAINFO, CURLOPT_CAINFO_BLOB);
    set_pem(easy, certificate, CURLOPT_SSLCERT, CURLOPT_SSLCERT_BLOB);
    set_pem(easy, key, CURLOPT_SSLKEY, CURLOPT_SSLKEY_BLOB);
    curl_easy_setopt(easy, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    if (config->insecure) {
        curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, 0L);
        curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, 0L);
    }
    if (*config->username || *config->password) {
        curl_easy_setopt(easy, CURLOPT_USERNAME, config->username);
        curl_easy_setopt(easy, CURLOPT_PASSWORD, config->password);
    }
    if (credentials->authorization)
        *headers = curl_slist_append(*headers, credentials->authorization);
    return credentials->edition;
}

bool credentials_rejected(struct credentials *credentials, unsigned edition)
{
    if (edition == credentials->edition && *credentials->config->token_file)
        reread_token_file(credentials);
    if (edition != credentials->edition)
        return true;
    if (!*credentials->config->exec.command)
        return false;
    credentials->expires = MIN(credentials->expires, credentials->obtained + PLUGIN_PAUSE);
    return clock_mono() >= credentials->expires;
}

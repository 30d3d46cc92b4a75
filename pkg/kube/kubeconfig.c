#include "kube/kubeconfig.h"

#include <assert.h>
#include <errno.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/env.h"
#include "base/yaml.h"

#define SERVICE_ACCOUNT_DIR "/var/run/secrets/kubernetes.io/serviceaccount"

enum { MAX_FILES = 64 };

struct file {
    const char *path;
    cJSON *documents;
};

struct loader {
    struct kubeconfig *config;
    struct err *err;
    struct file files[MAX_FILES];
    size_t file_count;
};

/* A cluster, user or context, and the file that its relative paths start from. */
struct entry {
    const cJSON *fields;
    const char *path;
};

#define KEEP(loader, ...) arena_printf(&(loader)->config->arena, __VA_ARGS__)

static const char *text_of(struct loader *loader, const cJSON *fields, const char *key)
{
    return KEEP(loader, "%s", json_text(JSON_AT(fields, key)));
}

static bool is_true(const cJSON *scalar)
{
    const char *text = json_text(scalar);
    return !strcasecmp(text, "true") || !strcasecmp(text, "yes") || !strcasecmp(text, "on");
}

static const char *beside(struct loader *loader, const char *file, const char *path)
{
    const char *slash = strrchr(file, '/');
    if (!*path || *path == '/' || !slash)
        return KEEP(loader, "%s", path);
    return KEEP(loader, "%.*s/%s", (int)(slash - file), file, path);
}

static bool add_file(struct loader *loader, const char *path, bool required)
{
    if (!required && access(path, F_OK) != 0)
        return true;
    if (loader->file_count == MAX_FILES)
        return err_set(loader->err, "KUBECONFIG names more than %d files", MAX_FILES);
    cJSON *documents = yaml_read_file(path, loader->err);
    if (!documents)
        return false;
    loader->files[loader->file_count++] = (struct file){path, documents};
    if (documents->child && !cJSON_IsObject(documents->child) && !cJSON_IsNull(documents->child))
        return err_set(loader->err, "%s is not a kubeconfig: it holds no mapping", path);
    return true;
}

static bool add_files(struct loader *loader, const char *explicit)
{
    if (explicit && *explicit)
        return add_file(loader, explicit, true);
    const char *list = env_get("KUBECONFIG"), *home = getenv("HOME");
    if (!list)
        return !home || add_file(loader, KEEP(loader, "%s/.kube/config", home), false);
    while (*list) {
        size_t length = strcspn(list, ":");
        if (length && !add_file(loader, KEEP(loader, "%.*s", (int)length, list), false))
            return false;
        list += length + (list[length] == ':');
    }
    return true;
}

/* The first file that defines a name wins. */
static bool find_entry(struct loader *loader, const char *kind, const char *name, struct entry *entry)
{
    const char *plural = KEEP(loader, "%ss", kind);
    for (size_t i = 0; i < loader->file_count; i++) {
        const cJSON *item;
        cJSON_ArrayForEach (item, JSON_AT(loader->files[i].documents->child, plural)) {
            if (streq(json_text(JSON_AT(item, "name")), name)) {
                *entry = (struct entry){JSON_AT(item, kind), loader->files[i].path};
                return true;
            }
        }
    }
    return err_set(loader->err, "the kubeconfig %s has no %s named \"%s\"",
                   loader->file_count ? loader->files[0].path : "file", kind, name);
}

static const char *decode_base64(struct loader *loader, const char *text)
{
    size_t length = strlen(text);
    unsigned char *bytes = arena_alloc(&loader->config->arena, length + 1, 1);
    EVP_ENCODE_CTX *decoder = EVP_ENCODE_CTX_new();
    int body = 0, tail = 0;
    EVP_DecodeInit(decoder);
    bool decoded = EVP_DecodeUpdate(decoder, bytes, &body, (const unsigned char *)text, (int)length) >= 0 &&
                   EVP_DecodeFinal(decoder, bytes + body, &tail) >= 0;
    EVP_ENCODE_CTX_free(decoder);
    if (!decoded || (length > 0 && body + tail == 0))
        return NULL;
    bytes[body + tail] = '\0';
    return (const char *)bytes;
}

static bool is_set(struct pem_source source)
{
    return *source.file || *source.data;
}

static bool load_pem(struct loader *loader, struct entry entry, const char *key, struct pem_source *source)
{
    assert(entry.path);
    source->file = beside(loader, entry.path, json_text(JSON_AT(entry.fields, key)));
    const char *data = decode_base64(loader, json_text(JSON_AT(entry.fields, KEEP(loader, "%s-data", key))));
    source->data = data ? data : "";
    if (!data)
        return err_set(loader->err, "%s: %s-data is not base64", entry.path, key);
    if (*source->file && *source->data)
        return err_set(loader->err, "%s: both %s and %s-data are set; keep one", entry.path, key, key);
    if (*source->file && access(source->file, R_OK) != 0)
        return err_set(loader->err, "%s: cannot read %s %s: %s", entry.path, key, source->file,
                       strerror(errno));
    return true;
}

static bool load_cluster(struct loader *loader, struct entry cluster)
{
    struct kubeconfig *config = loader->config;
    config->server = text_of(loader, cluster.fields, "server");
    config->tls_server_name = text_of(loader, cluster.fields, "tls-server-name");
    config->proxy_url = text_of(loader, cluster.fields, "proxy-url");
    config->insecure = is_true(JSON_AT(cluster.fields, "insecure-skip-tls-verify"));
    if (!load_pem(loader, cluster, "certificate-authority", &config->authority))
        return false;
    if (config->insecure && is_set(config->authority))
        return err_set(loader->err, "%s: insecure-skip-tls-verify rules out a certificate-authority",
                       cluster.path);
    return true;
}

/* What the plugin is told about the call, in KUBERNETES_EXEC_INFO. */
static const char *exec_info(struct loader *loader, const cJSON *exec, const cJSON *cluster)
{
    cJSON *info = cJSON_CreateObject();
    cJSON_AddStringToObject(info, "apiVersion", loader->config->exec.api_version);
    cJSON_AddStringToObject(info, "kind", "ExecCredential");
    cJSON *spec = cJSON_AddObjectToObject(info, "spec");
    cJSON_AddFalseToObject(spec, "interactive");
    if (is_true(JSON_AT(exec, "provideClusterInfo"))) {
        static const char *const shared[] = {"tls-server-name", "certificate-authority-data", "proxy-url"};
        cJSON *about = cJSON_AddObjectToObject(spec, "cluster");
        cJSON_AddStringToObject(about, "server", loader->config->server);
        cJSON_AddBoolToObject(about, "insecure-skip-tls-verify", loader->config->insecure);
        for (size_t i = 0; i < COUNT_OF(shared); i++)
            if (*json_text(JSON_AT(cluster, shared[i])))
                cJSON_AddStringToObject(about, shared[i], json_text(JSON_AT(cluster, shared[i])));
    }
    char *text = json_finish(info);
    const char *variable = KEEP(loader, "KUBERNETES_EXEC_INFO=%s", text);
    free(text);
    return variable;
}

static bool load_exec(struct loader *loader, struct entry user, const cJSON *cluster)
{
    const cJSON *fields = JSON_AT(user.fields, "exec"), *item;
    const cJSON *arguments = JSON_AT(fields, "args"), *variables = JSON_AT(fields, "env");
    struct exec_config *exec = &loader->config->exec;
    struct arena *arena = &loader->config->arena;

    exec->command = text_of(loader, fields, "command");
    exec->api_version = text_of(loader, fields, "apiVersion");
    exec->install_hint = text_of(loader, fields, "installHint");
    if (!*exec->command)
        return err_set(loader->err, "%s: exec has no command", user.path);
    if (!streq(exec->api_version, "client.authentication.k8s.io/v1") &&
        !streq(exec->api_version, "client.authentication.k8s.io/v1beta1"))
        return err_set(loader->err, "%s: exec has the unknown apiVersion \"%s\"", user.path,
                       exec->api_version);
    if (strchr(exec->command, '/'))
        exec->command = beside(loader, user.path, exec->command);

    const char **next = arena_alloc(arena, (size_t)cJSON_GetArraySize(arguments) + 2, sizeof *next);
    exec->arguments = next;
    *next++ = exec->command;
    cJSON_ArrayForEach (item, arguments)
        *next++ = KEEP(loader, "%s", json_text(item));

    next = exec->environment = arena_alloc(arena, (size_t)cJSON_GetArraySize(variables) + 2, sizeof *next);

    cJSON_ArrayForEach (item, variables)
        *next++ = KEEP(loader, "%s=%s", json_text(JSON_AT(item, "name")), json_text(JSON_AT(item, "value")));
    *next = exec_info(loader, fields, cluster);
    return true;
}

static bool load_user(struct loader *loader, struct entry user, const cJSON *cluster)
{
    /* Ignoring one of these would sign in as somebody else than the file says. */
    static const char *const refused[] = {"auth-provider", "as", "as-uid", "as-groups", "as-user-extra"};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        const cJSON *field = JSON_AT(user.fields, refused[i]);
        if (field && (field->child || *json_text(field)))
            return err_set(loader->err, "%s: \"%s\" is not supported; use a token, a certificate or exec",
                           user.path, refused[i]);
    }
    struct kubeconfig *config = loader->config;
    config->token = text_of(loader, user.fields, "token");
    config->token_file = beside(loader, user.path, json_text(JSON_AT(user.fields, "tokenFile")));
    config->username = text_of(loader, user.fields, "username");
    config->password = text_of(loader, user.fields, "password");
    if (!load_pem(loader, user, "client-certificate", &config->certificate) ||
        !load_pem(loader, user, "client-key", &config->key))
        return false;
    if (is_set(config->certificate) && !is_set(config->key))
        return err_set(loader->err, "%s: client-certificate needs a client-key", user.path);

    bool has_token = *config->token || *config->token_file;
    bool has_password = *config->username || *config->password;
    if (has_token && has_password)
        return err_set(loader->err, "%s: both a token and a password are set; keep one", user.path);
    if (has_token || has_password || is_set(config->certificate) || !JSON_AT(user.fields, "exec"))
        return true;
    return load_exec(loader, user, cluster);
}

static bool load_in_cluster(struct loader *loader, const struct kube_options *options)
{
    struct kubeconfig *config = loader->config;
    const char *host = env_get("KUBERNETES_SERVICE_HOST"), *port = env_get("KUBERNETES_SERVICE_PORT");
    if (!host || !port)
        return err_set(loader->err, "found no cluster: pass --kubeconfig, set KUBECONFIG, or run in a pod "
                                    "(KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT are not both set)");
    const char *directory = options->service_account_dir ? options->service_account_dir : SERVICE_ACCOUNT_DIR;
    config->server = KEEP(loader, strchr(host, ':') ? "https://[%s]:%s" : "https://%s:%s", host, port);
    config->token_file = KEEP(loader, "%s/token", directory);
    config->authority.file = KEEP(loader, "%s/ca.crt", directory);
    if (access(config->authority.file, R_OK) != 0)
        return err_set(loader->err, "cannot read %s: %s", config->authority.file, strerror(errno));
    return true;
}

static bool load(struct loader *loader, const struct kube_options *options)
{
    struct kubeconfig *config = loader->config;
    if (!add_files(loader, options->kubeconfig))
        return false;
    const char *current = options->context ? options->context : "";
    for (size_t i = 0; i < loader->file_count && !*current; i++)
        current = json_text(JSON_AT(loader->files[i].documents->child, "current-context"));

    struct entry context = {0}, cluster = {0}, user = {0};
    if (*current && !find_entry(loader, "context", current, &context))
        return false;
    config->namespace = text_of(loader, context.fields, "namespace");
    const char *name = options->cluster ? options->cluster : json_text(JSON_AT(context.fields, "cluster"));
    if (*name && !(find_entry(loader, "cluster", name, &cluster) && load_cluster(loader, cluster)))
        return false;
    if (options->server)
        config->server = options->server;
    if (!*config->server && (*current || *name || (options->kubeconfig && *options->kubeconfig)))
        return err_set(loader->err, "the kubeconfig %s names no server: see its current-context",
                       loader->files[0].path);
    if (!*config->server)
        return load_in_cluster(loader, options);

    size_t length = strlen(config->server);
    while (length > 0 && config->server[length - 1] == '/')
        length--;
    const char *scheme = strstr(config->server, "://") ? "" : "https://";
    config->server = KEEP(loader, "%s%.*s", scheme, (int)length, config->server);

    /* Credentials never travel in the clear. */
    name = json_text(JSON_AT(context.fields, "user"));
    if (!*name || has_prefix(config->server, "http://"))
        return true;
    return find_entry(loader, "user", name, &user) && load_user(loader, user, cluster.fields);
}

bool kubeconfig_load(struct kubeconfig *config, const struct kube_options *options, struct err *err)
{
    const struct pem_source none = {"", ""};
    *config = (struct kubeconfig){.authority = none, .certificate = none, .key = none, .exec.command = ""};
    config->server = config->namespace = config->tls_server_name = config->proxy_url = "";
    config->token = config->token_file = config->username = config->password = "";

    struct loader loader = {.config = config, .err = err};
    bool loaded = load(&loader, options);
    for (size_t i = 0; i < loader.file_count; i++)
        cJSON_Delete(loader.files[i].documents);
    if (!loaded)
        arena_free(config->arena);
    return loaded;
}

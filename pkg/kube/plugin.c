#include "kube/plugin.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/buf.h"
#include "net/watcher.h"

enum { OUTPUT_LIMIT = 1 << 20 };
static const msec PLUGIN_TIMEOUT = 60 * SECOND;

struct plugin_run {
    struct ev_loop *loop;
    const struct exec_config *config;
    plugin_done_fn *done;
    void *arg;
    ev_io pipe;
    ev_child child;
    ev_timer deadline;
    struct buf output;
    int spawn_error;
};

void plugin_cancel(struct plugin_run *run)
{
    if (!run)
        return;
    if (ev_is_active(&run->child) && !ev_is_pending(&run->child))
        kill(run->child.pid, SIGKILL); /* libev reaps it */
    ev_child_stop(run->loop, &run->child);
    ev_io_stop(run->loop, &run->pipe);
    ev_timer_stop(run->loop, &run->deadline);
    if (run->pipe.fd >= 0)
        close(run->pipe.fd);
    buf_free(&run->output);
    free(run);
}

static void finish(struct plugin_run *run, const cJSON *status, struct err *err)
{
    struct plugin_run ended = *run;
    plugin_cancel(run);
    if (!status)
        err_prefix(err, "credential plugin %s", ended.config->command);
    ended.done(ended.arg, status, status ? "" : err->text);
}

static void drain(struct plugin_run *run)
{
    char chunk[4096];
    ssize_t length;
    while ((length = read(run->pipe.fd, chunk, sizeof chunk)) > 0)
        if (!buf_append(&run->output, chunk, (size_t)length))
            break;
    if (length >= 0)
        ev_io_stop(run->loop, &run->pipe);
}

static void on_output(struct ev_loop *loop UNUSED, ev_io *pipe, int events UNUSED)
{
    drain(CONTAINER_OF(pipe, struct plugin_run, pipe));
}

static const cJSON *status_of(const struct plugin_run *run, const cJSON *credential, struct err *err)
{
    const cJSON *status = JSON_AT(credential, "status");
    bool has_certificate = *json_text(JSON_AT(status, "clientCertificateData"));
    bool has_key = *json_text(JSON_AT(status, "clientKeyData"));
    if (!streq(json_text(JSON_AT(credential, "apiVersion")), run->config->api_version))
        err_set(err, "its answer's apiVersion is not %s", run->config->api_version);
    else if (has_certificate != has_key)
        err_set(err, "its answer has only one of a certificate and a key");
    else if (!has_certificate && !*json_text(JSON_AT(status, "token")))
        err_set(err, "its answer has neither a token nor a certificate");
    else
        return status;
    return NULL;
}

static void on_exit_of_child(struct ev_loop *loop, ev_child *child, int events UNUSED)
{
    struct plugin_run *run = CONTAINER_OF(child, struct plugin_run, child);
    struct err err;
    cJSON *credential = NULL;
    ev_child_stop(loop, child);
    drain(run);
    if (WIFSIGNALED(child->rstatus))
        err_set(&err, "ended by signal %d", WTERMSIG(child->rstatus));
    else if (WEXITSTATUS(child->rstatus) != 0)
        err_set(&err, "exit status %d", WEXITSTATUS(child->rstatus));
    else
        credential = json_parse(buf_text(&run->output), run->output.length, &err);
    finish(run, credential ? status_of(run, credential, &err) : NULL, &err);
    cJSON_Delete(credential);
}

static void on_deadline(struct ev_loop *loop UNUSED, ev_timer *timer, int events UNUSED)
{
    struct plugin_run *run = CONTAINER_OF(timer, struct plugin_run, deadline);
    struct err err;
    if (run->spawn_error)
        err_set(&err, "%s. %s", strerror(run->spawn_error), run->config->install_hint);
    else
        err_set(&err, "no answer within %s", format_duration(PLUGIN_TIMEOUT).text);
    finish(run, NULL, &err);
}

/* The caller frees it with g_strfreev. */
static char **merged_environment(const char *const *overrides)
{
    char **merged = g_get_environ();
    for (; *overrides; overrides++) {
        char **pair = g_strsplit(*overrides, "=", 2);
        merged = g_environ_setenv(merged, pair[0], pair[1], true);
        g_strfreev(pair);
    }
    return merged;
}

/* Returns an errno value, or 0. */
static int spawn(const struct exec_config *config, int output, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    char **environment = merged_environment(config->environment);
    int error =
        posix_spawnp(pid, config->command, &actions, NULL, (char *const *)config->arguments, environment);
    g_strfreev(environment);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

struct plugin_run *plugin_start(struct ev_loop *loop, const struct exec_config *config, plugin_done_fn *done,
                                void *arg)
{
    struct plugin_run *run = xcalloc(1, sizeof *run);
    *run = (struct plugin_run){loop, config, done, arg, .output.limit = OUTPUT_LIMIT};
    int ends[2] = {-1, -1};
    pid_t pid = 0;
    if (pipe2(ends, O_CLOEXEC) != 0) {
        run->spawn_error = errno;
    } else {
        fcntl(ends[0], F_SETFL, O_NONBLOCK);
        run->spawn_error = spawn(config, ends[1], &pid);
        close(ends[1]);
    }
    ev_io_init(&run->pipe, on_output, ends[0], EV_READ);
    ev_child_init(&run->child, on_exit_of_child, pid, 0);
    ev_init(&run->deadline, on_deadline);
    timer_restart(loop, &run->deadline, run->spawn_error ? 0 : PLUGIN_TIMEOUT);
    if (!run->spawn_error) {
        ev_io_start(loop, &run->pipe);
        ev_child_start(loop, &run->child);
    }
    return run;
}

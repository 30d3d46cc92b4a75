/* Runs the controller until a signal ends it. */
#include <curl/curl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "base/crash.h"
#include "base/log.h"
#include "commands.h"
#include "daemon_options.h"

#define LOG_RETRY_SECONDS 0.1

struct daemon {
    struct ev_loop *loop;
    struct controller *controller;
    ev_signal terminate, interrupt;
    ev_prepare flush_log;
    ev_timer retry_log;
    bool stopping;
    int status;
};

static void stopped(void *arg)
{
    ev_break(((struct daemon *)arg)->loop, EVBREAK_ALL);
}

static void failed(void *arg)
{
    ((struct daemon *)arg)->status = EXIT_FAILURE;
    stopped(arg);
}

static void stop(struct ev_loop *loop, ev_signal *watcher, UNUSED int events)
{
    struct daemon *daemon = ev_userdata(loop);

    if (daemon->stopping)
        return;
    daemon->stopping = true;
    log_info("stopping on SIG%s", sigabbrev_np(watcher->signum));
    controller_stop(daemon->controller, stopped, daemon);
}

/* The log never waits for its reader, so what stderr did not take is offered again. */
static void flush_log(struct ev_loop *loop, UNUSED ev_prepare *watcher, UNUSED int events)
{
    struct daemon *daemon = ev_userdata(loop);

    if (log_flush())
        ev_timer_stop(loop, &daemon->retry_log);
    else if (!ev_is_active(&daemon->retry_log))
        ev_timer_again(loop, &daemon->retry_log);
}

static void wake_loop(UNUSED struct ev_loop *loop, UNUSED ev_timer *timer, UNUSED int events)
{
}

static void run(struct daemon *daemon)
{
    struct ev_loop *loop = daemon->loop;

    ev_set_userdata(loop, daemon);
    ev_signal_init(&daemon->terminate, stop, SIGTERM);
    ev_signal_init(&daemon->interrupt, stop, SIGINT);
    ev_prepare_init(&daemon->flush_log, flush_log);
    ev_set_priority(&daemon->flush_log, EV_MINPRI);
    ev_timer_init(&daemon->retry_log, wake_loop, 0, LOG_RETRY_SECONDS);
    ev_signal_start(loop, &daemon->terminate);
    ev_signal_start(loop, &daemon->interrupt);
    ev_prepare_start(loop, &daemon->flush_log);
    ev_run(loop, 0);
}

/* Each scraped pod keeps a connection. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

int daemon_main(int argc, char **argv)
{
    struct daemon_options options;
    struct daemon daemon = {0};
    struct err err;
    int status = daemon_options_read(&options, argc, argv);

    if (status != GO_ON)
        return status;
    signal(SIGPIPE, SIG_IGN);
#ifndef __SANITIZE_ADDRESS__ /* which has more to say */
    crash_report_install();
#endif
    raise_descriptor_limit();
    curl_global_init(CURL_GLOBAL_DEFAULT);
    log_info("kpad %s starting", KPAD_VERSION);
    daemon.loop = EV_DEFAULT;
    options.controller.failed = failed;
    options.controller.arg = &daemon;

    struct kube *kube = kube_new(daemon.loop, &options.kube, &err);

    daemon.controller = kube ? controller_new(daemon.loop, kube, &options.controller, &err) : NULL;
    if (daemon.controller) {
        run(&daemon);
    } else {
        log_error("cannot start: %s", err.text);
        daemon.status = EXIT_FAILURE;
    }
    controller_free(daemon.controller);
    kube_free(kube);
    ev_loop_destroy(daemon.loop);
    curl_global_cleanup();
    log_flush();
    return daemon.status;
}

/* Asks a revision's public Service whether an activator answers for it. */
#pragma once

#include "net/transfer.h"

struct probe;

struct probe_target {
    const char *service, *namespace, *cluster_domain;
    bool h2c;
};

/* `error` is NULL on success; else it names the URL and the cause, and is borrowed. */
typedef void probe_fn(void *arg, const char *error);

/* One attempt. Calls `done` exactly once, never before returning, unless cancelled. */
struct probe *probe_start(struct transfers *transfers, const struct probe_target *target, probe_fn *done,
                          void *arg);
void probe_cancel(struct probe *probe); /* accepts NULL */

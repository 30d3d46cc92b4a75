/* One run of a kubeconfig's exec plugin, without blocking the loop. */
#pragma once

#include <ev.h>

#include "base/json.h"
#include "kube/kubeconfig.h"

struct plugin_run;

/* `status` is the ExecCredential's, or NULL with an `error`. Both are borrowed; the run is gone. */
typedef void plugin_done_fn(void *arg, const cJSON *status, const char *error);

/* Calls `done` exactly once, never before returning, unless cancelled. `config` must outlive the run. */
struct plugin_run *plugin_start(struct ev_loop *loop, const struct exec_config *config, plugin_done_fn *done,
                                void *arg);
void plugin_cancel(struct plugin_run *run); /* accepts NULL */

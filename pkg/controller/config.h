/* Applies Knative's ConfigMaps as they change. */
#pragma once

#include "controller/state.h"

struct config *config_new(void);
void config_free(struct config *config);

/* Takes any ConfigMap of the namespace; those that do not matter are ignored. */
void config_put(struct controller *controller, const cJSON *json);
bool config_has_autoscaler(const struct config *config);
/* The data of those that are read at start; valid until the next config_put. */
struct pairs config_election(const struct config *config);
struct pairs config_observability(const struct config *config);

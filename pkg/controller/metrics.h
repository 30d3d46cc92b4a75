/* Counts what happens, and serves it to Prometheus. */
#pragma once

#include "controller/state.h"

void counters_init(struct counters *counters);
void histogram_observe(struct histogram *histogram, double seconds);
/* `rule` must be static. */
void metrics_count_difference(struct counters *counters, const char *rule);

/* Starts the controller's metrics server if config-observability asks for one. */
bool metrics_serve(struct controller *controller, struct pairs observability, struct err *err);

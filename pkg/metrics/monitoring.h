/* Publishes the metrics in the way that config-observability asks for. */
#pragma once

#include "metrics/metrics.h"

struct monitoring;

/* It logs what it cannot do and goes on without, since scaling matters more than its metrics. `sources` is
 * copied. `bind_address` may be NULL. */
struct monitoring *monitoring_new(struct ev_loop *loop, const struct metric_sources *sources,
                                  const char *bind_address, struct pairs observability);
void monitoring_free(struct monitoring *monitoring); /* accepts NULL */

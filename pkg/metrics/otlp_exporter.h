/* Sends the metrics to an OTLP receiver at an interval, one small request at a time. Nothing is queued or
 * sent again: counters are cumulative, so the next export makes up for one that failed. */
#pragma once

#include "metrics/metrics.h"
#include "metrics/otlp_settings.h"

struct otlp_exporter;

/* Both `settings` and `sources` must outlive it. */
struct otlp_exporter *otlp_exporter_new(struct ev_loop *loop, const struct otlp_settings *settings,
                                        const struct metric_sources *sources);
void otlp_exporter_free(struct otlp_exporter *exporter); /* accepts NULL */

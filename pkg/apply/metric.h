/* Creates and writes a PodAutoscaler's Metric. */
#pragma once

#include "apply/writer.h"

/* Asks for a write if it differs from the plan. */
void metric_sync(struct writer *writer, const struct snapshot *snapshot);

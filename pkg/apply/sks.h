/* Creates and writes a PodAutoscaler's ServerlessService. */
#pragma once

#include "apply/writer.h"

/* Asks for a write if it differs from the plan. */
void sks_sync(struct writer *writer, const struct snapshot *snapshot);

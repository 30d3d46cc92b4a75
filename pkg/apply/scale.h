/* Writes a Deployment's replicas. */
#pragma once

#include "apply/writer.h"

/* Asks for a write if the Deployment differs from the plan, and its busy pods need no marking first. */
void scale_sync(struct writer *writer, const struct snapshot *snapshot);

/* Reads the answer of Prometheus's /api/v1/query_range. */
#pragma once

#include "trace/recording.h"

bool prometheus_read(struct recording *recording, const char *text, struct err *err);

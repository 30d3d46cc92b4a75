/* Kubernetes quantities: 2, 0.5, 1e3, 250m, 1500000n, 512Mi. */
#pragma once

#include <stdbool.h>

/* The result is finite. Does not trim space. */
bool parse_quantity(const char *text, double *value);

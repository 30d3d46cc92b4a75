/* The type that kubectl gives a value. It reads YAML 1.1, where `off` is a boolean and 010 is eight. */
#pragma once

#include "base/json.h"

enum scalar_type { SCALAR_STRING, SCALAR_BOOLEAN, SCALAR_NUMBER };

/* `node` is a scalar from base/yaml.h. `number` is set only for a number. */
enum scalar_type scalar_resolve(const cJSON *node, double *number);

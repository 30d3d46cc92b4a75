/* Variables of the environment. */
#pragma once

#include <stdlib.h>

/* NULL if it is not set or is empty, which Knative treats alike. */
static inline const char *env_get(const char *name)
{
    const char *value = getenv(name);

    return value && *value ? value : NULL;
}

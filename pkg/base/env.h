/* Variables of the environment. */
#pragma once

#include <stdlib.h>

/* `fallback` if the variable is not set or is empty, which Knative treats alike. */
static inline const char *env_or(const char *name, const char *fallback)
{
    const char *value = getenv(name);

    return value && *value ? value : fallback;
}

#define env_get(name) env_or(name, NULL)

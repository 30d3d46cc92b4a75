/* Reads the members of an answer to `kpad explain`. What is absent is "", 0 or false. */
#pragma once

#include "base/json.h"

static inline const char *text(const cJSON *json, const char *key)
{
    return json_text(JSON_AT(json, key));
}

static inline double number(const cJSON *json, const char *key)
{
    return JSON_AT(json, key) ? cJSON_GetNumberValue(JSON_AT(json, key)) : 0;
}

static inline bool flag(const cJSON *json, const char *key)
{
    return cJSON_IsTrue(JSON_AT(json, key));
}

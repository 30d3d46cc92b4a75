#include "knative/words.h"

#include "knative/names.h"

static const char *const COMMON_WORDS[] = {
    "",
    "Info",
    CONDITION_READY,
    CONDITION_ACTIVE,
    CONDITION_INITIALIZED,
    CONDITION_SKS_READY,
    CONDITION_ACTIVATOR_IN_PATH,
    "ContainerHealthy",
    "ResourcesAvailable",
    "ConfigurationsReady",
    "RoutesReady",
    REASON_NO_TRAFFIC,
    MESSAGE_NO_TRAFFIC,
    "apps/v1",
    "Deployment",
    "http1",
};

const char *keep_text(struct arena *arena, const cJSON *string)
{
    const char *text = json_text(string);

    for (size_t i = 0; i < COUNT_OF(COMMON_WORDS); i++)
        if (*text == *COMMON_WORDS[i] && streq(text, COMMON_WORDS[i]))
            return COMMON_WORDS[i];
    return arena_strdup(arena, text);
}

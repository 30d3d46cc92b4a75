#include "knative/words.h"

#include "knative/names.h"

/* A kubelet's message can hold a container's whole last output. */
#define QUOTE_LIMIT 600

/* Most revisions have these, so one copy serves them all. */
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
    "NotReady",
    "EndpointsPopulated",
    "NoHealthyBackends",
    "K8s Service is not ready",
    "Revision is backed by Activator",
    "apps/v1",
    "Deployment",
    "http1",
    "cpu",
    "memory",
    "nvidia.com/gpu",
};

const char *keep_word(struct arena *arena, const char *text)
{
    for (size_t i = 0; i < COUNT_OF(COMMON_WORDS); i++)
        if (*text == *COMMON_WORDS[i] && streq(text, COMMON_WORDS[i]))
            return COMMON_WORDS[i];
    return arena_strdup(arena, text);
}

const char *keep_text(struct arena *arena, const cJSON *string)
{
    return keep_word(arena, json_text(string));
}

const char *keep_quote(struct arena *arena, const char *message)
{
    int length = (int)strnlen(message, QUOTE_LIMIT);

    while (length > 0 && (message[length] & 0xc0) == 0x80) /* not within a UTF-8 sequence */
        length--;

    char *cut = xasprintf("%.*s%s", length, message, message[length] ? "..." : "");
    const char *kept = arena_strdup(arena, cut);

    free(cut);
    return kept;
}

const cJSON *find_condition(const cJSON *status, const char *type)
{
    const cJSON *condition;

    cJSON_ArrayForEach (condition, JSON_AT(status, "conditions"))
        if (streq(json_text(JSON_AT(condition, "type")), type))
            return condition;
    return NULL;
}

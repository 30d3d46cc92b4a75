#include "store/revision.h"

static bool is_of_revision(const struct revision_state *state, const char *revision_uid)
{
    return !*state->autoscaler->revision_uid || streq(state->autoscaler->revision_uid, revision_uid);
}

static bool is_target(const struct revision_state *state, const struct deployment *deployment)
{
    return streq(deployment->object.name, state->autoscaler->target.name) &&
           is_of_revision(state, deployment->revision_uid);
}

bool revision_is_scalable(const struct revision_state *state)
{
    return state->autoscaler && state->autoscaler->kpa && !state->autoscaler->object.deleting &&
           (!state->deployment || is_target(state, state->deployment));
}

struct pairs revision_annotations(const struct revision_state *state)
{
    return state->revision ? state->revision->annotations : state->autoscaler->annotations;
}

void revision_settings(const struct store *store, const struct revision_state *state,
                       struct settings *settings)
{
    settings_resolve(settings, store_settings(store), revision_annotations(state),
                     state->autoscaler->container_concurrency);
}

bool revision_has_pod(const struct revision_state *state, const struct pod *pod)
{
    return is_of_revision(state, pod->revision_uid);
}

int32_t revision_replicas(const struct revision_state *state)
{
    return state->deployment ? state->deployment->replicas : 0;
}

int32_t revision_replicas_ordered(const struct revision_state *state)
{
    bool elsewhere = !state->managed && state->autoscaler;

    return MAX(revision_replicas(state),
               elsewhere ? state->autoscaler->published_order : state->writes.ordered);
}

struct pod *revision_find_pod(const struct revision_state *state, const char *name)
{
    for (size_t i = 0; i < state->pod_count; i++)
        if (streq(state->pods[i]->object.name, name))
            return state->pods[i];
    return NULL;
}

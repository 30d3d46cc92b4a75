#include "apply/deletion_cost.h"

#include <stdio.h>

#include "apply/patch.h"
#include "base/clock.h"
#include "base/log.h"
#include "plan/leavers.h"

#define PATIENCE (2 * SECOND)
/* For how long costs are fresh enough to scale down on. */
#define COST_LIFE SECOND
#define PODS_LIMIT 50
/* A pod that does not answer may be too busy to, so it counts as the busiest. */
#define LOAD_OF_SILENT_POD 1

struct new_cost {
    char *pod;
    int32_t cost;
};

struct cost_update {
    size_t leaving;         /* ready pods */
    struct new_cost *costs; /* owned; NULL until the pods are measured */
    size_t count, sent;
};

void deletion_cost_release(struct revision_state *state)
{
    struct cost_update *update = state->cost_update;

    if (!update)
        return;
    for (size_t i = 0; i < update->count; i++)
        free(update->costs[i].pod);
    free(update->costs);
    free(update);
    state->cost_update = NULL;
    state->writes.costs_end = 0;
}

bool deletion_cost_begin(struct writer *writer, const struct snapshot *snapshot)
{
    struct revision_state *state = snapshot->state;
    msec now = snapshot->facts.now.mono;

    /* Once the scale-down is waiting for the writer, old costs will do. Renewing them could starve it. */
    if (state->cost_update &&
        (now < state->writes.costs_end + COST_LIFE || writer_has_job(&state->item, KIND_DEPLOYMENT)))
        return false;
    deletion_cost_release(state);
    if (!snapshot_order(snapshot).needs_costs || !writer_writes(writer))
        return false;
    state->cost_update = xcalloc(1, sizeof *state->cost_update);
    state->cost_update->leaving = (size_t)(snapshot->facts.ready - snapshot->plan.replicas);
    state->writes.costs_end = now + PATIENCE;
    return true;
}

static cJSON *cost_annotation(int32_t cost)
{
    char text[16];

    snprintf(text, sizeof text, "%d", cost);
    return cost == 0 ? cJSON_CreateNull() : cJSON_CreateString(text);
}

/* The patch names the pod's version, which keeps a cost that someone else has just set. */
static bool compose(struct write_context *context, struct work_item *item, UNUSED const cJSON *template,
                    struct write *write)
{
    struct revision_state *state = as_revision_state(item);
    struct cost_update *update = state->cost_update;
    msec now = clock_mono();

    if (!update || !update->costs || now >= state->writes.costs_end)
        return false;
    while (update->sent < update->count) {
        struct new_cost next = update->costs[update->sent++];
        const struct pod *pod = revision_find_pod(state, next.pod);

        if (!pod || pod->cost_owner == COST_FOREIGN)
            continue;

        cJSON *annotations = patch_annotations(write, &pod->object);

        cJSON_AddItemToObject(annotations, ANNOTATION_DELETION_COST, cost_annotation(next.cost));
        cJSON_AddItemToObject(annotations, ANNOTATION_OWN_COST, cost_annotation(next.cost));
        return true;
    }
    state->writes.costs_end = now;
    store_enqueue(context->store, item);
    return false;
}

/* A cost is tried once: the scale-down matters more. */
static bool answered(UNUSED struct write_context *context, struct work_item *item,
                     UNUSED const struct write *write, const struct kube_reply *reply)
{
    static struct log_throttle throttle;

    if (!kube_ok(reply) && reply->status != 404 && reply->status != 409 && log_due(&throttle))
        LOG(LOG_WARNING, FIELDS(LOG_KEY(item->key)),
            "cannot set a deletion cost, so the scale-down may take a busy pod: %s", reply->error);
    return true;
}

/* The ready pods whose cost is kpad's to set. The caller frees them. */
static struct candidate *gather_candidates(const struct revision_state *state,
                                           const struct measured_pod *measured, size_t measured_count,
                                           size_t *count)
{
    struct candidate *pods = xcalloc(state->pod_count, sizeof *pods);

    *count = 0;
    for (size_t i = 0; i < state->pod_count; i++) {
        const struct pod *pod = state->pods[i];
        size_t at = 0;

        if (pod->state != POD_READY || pod->cost_owner == COST_FOREIGN)
            continue;
        while (at < measured_count && measured[at].pod != pod)
            at++;
        pods[(*count)++] = (struct candidate){.name = pod->object.name,
                                              .concurrency = at < measured_count ? measured[at].concurrency
                                                                                 : LOAD_OF_SILENT_POD,
                                              .cost = pod->cost};
    }
    return pods;
}

void deletion_cost_take_loads(struct writer *writer, struct revision_state *state,
                              const struct measured_pod *pods, size_t count)
{
    static const struct write_handler HANDLER = {KIND_POD, compose, answered};
    struct cost_update *update = state->cost_update;
    size_t ranked;

    if (!update || update->costs)
        return;

    struct candidate *candidates = gather_candidates(state, pods, count, &ranked);

    leavers_choose(candidates, ranked, update->leaving);
    update->costs = xcalloc(ranked, sizeof *update->costs);
    /* The busiest first, in case there is no time for all. With no answer at all, old costs are the best
     * guess. */
    for (size_t i = count > 0 ? ranked : 0; i-- > 0 && update->count < PODS_LIMIT;)
        if (candidates[i].new_cost != candidates[i].cost)
            update->costs[update->count++] =
                (struct new_cost){xstrdup(candidates[i].name), candidates[i].new_cost};
    free(candidates);
    if (update->count > 0)
        writer_request(writer, &state->item, &HANDLER, URGENCY_COST);
    else
        state->writes.costs_end = MIN(state->writes.costs_end, clock_mono());
}

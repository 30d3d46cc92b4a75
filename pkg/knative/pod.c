#include "knative/pod.h"

#include <stdarg.h>

#include "base/parse.h"
#include "knative/words.h"

#define CRASHES_UNTIL_HOPELESS 3

static enum pod_state state_of(const struct object *object, const cJSON *status)
{
    const char *phase = json_text(JSON_AT(status, "phase"));
    bool running = streq(phase, "Running");

    if (!running && !streq(phase, "Pending"))
        return POD_ENDED;
    if (object->deleting)
        return POD_TERMINATING;
    if (!running)
        return POD_PENDING;
    return streq(json_text(JSON_AT(find_condition(status, "Ready"), "status")), "True") ? POD_READY
                                                                                        : POD_UNREADY;
}

/* Keeps the cause if it tells more than the one that the pod has. `quote` is Kubernetes' own account. */
PRINTF_LIKE(4, 5)
static void blame(struct pod *pod, enum cause cause, const char *quote, const char *format, ...)
{
    if (cause >= pod->cause)
        return;

    char *gist = FORMATTED(format), *detail = xasprintf("%s%s%s", gist, *quote ? ": " : ".", quote);

    pod->cause = cause;
    pod->detail = keep_quote(&pod->object.arena, detail);
    free(detail);
    free(gist);
}

/* The image as the user wrote it: a status may hold only the runtime's identifier. */
static const char *image_of(const cJSON *declared, const cJSON *container_status)
{
    const cJSON *container;

    cJSON_ArrayForEach (container, declared)
        if (streq(json_text(JSON_AT(container, "name")), json_text(JSON_AT(container_status, "name"))))
            return json_text(JSON_AT(container, "image"));
    return json_text(JSON_AT(container_status, "image"));
}

static bool cannot_be_pulled(const char *reason)
{
    return streq(reason, "InvalidImageName") || streq(reason, "ErrImageNeverPull");
}

static bool is_pull_error(const char *reason)
{
    return streq(reason, "ImagePullBackOff") || streq(reason, "ErrImagePull") || cannot_be_pulled(reason);
}

static void examine_container(struct pod *pod, const cJSON *container, const char *image)
{
    const char *name = json_text(JSON_AT(container, "name"));
    const char *waiting = json_text(JSON_AT(container, "state", "waiting", "reason"));
    const char *why = json_text(JSON_AT(container, "state", "waiting", "message"));
    const cJSON *ended = JSON_AT(container, "state", "terminated");
    const cJSON *last_exit = ended ? ended : JSON_AT(container, "lastState", "terminated");
    int32_t exit_code = json_int32(JSON_AT(last_exit, "exitCode"), 0);
    int32_t restarts = json_int32(JSON_AT(container, "restartCount"), 0);
    /* Newer kubelets leave a container terminated, not waiting, for most of its back-off. */
    bool looping = streq(waiting, "CrashLoopBackOff") || (ended && exit_code != 0 && restarts > 0);

    /* The crash that it has not been restarted from counts too. */
    pod->hopeless |= cannot_be_pulled(waiting) || (looping && restarts >= CRASHES_UNTIL_HOPELESS - 1);
    if (is_pull_error(waiting))
        blame(pod, CAUSE_IMAGE_PULL, why, "The image %s cannot be pulled", image);
    else if (streq(waiting, "CreateContainerConfigError") || streq(waiting, "CreateContainerError"))
        blame(pod, CAUSE_BAD_CONFIG, why, "Container %s (%s) cannot be created", name, image);
    else if ((looping || ended) && streq(json_text(JSON_AT(last_exit, "reason")), "OOMKilled"))
        blame(pod, CAUSE_OUT_OF_MEMORY, "", "Container %s (%s) ran out of memory, exit code %d", name, image,
              exit_code);
    else if (looping)
        blame(pod, CAUSE_CRASH_LOOP, json_text(JSON_AT(last_exit, "message")),
              "Container %s (%s) keeps crashing, exit code %d", name, image, exit_code);
}

static void examine_containers(struct pod *pod, const cJSON *statuses, const cJSON *declared)
{
    const cJSON *container;

    cJSON_ArrayForEach (container, statuses)
        examine_container(pod, container, image_of(declared, container));
}

static void examine(struct pod *pod, const cJSON *spec, const cJSON *status)
{
    const cJSON *scheduled = find_condition(status, "PodScheduled");
    const char *image = json_text(JSON_AT(cJSON_GetArrayItem(JSON_AT(spec, "containers"), 0), "image"));

    examine_containers(pod, JSON_AT(status, "initContainerStatuses"), JSON_AT(spec, "initContainers"));
    examine_containers(pod, JSON_AT(status, "containerStatuses"), JSON_AT(spec, "containers"));
    pod->gated = streq(json_text(JSON_AT(scheduled, "reason")), "SchedulingGated");
    if (pod->gated)
        blame(pod, CAUSE_NOT_READY, json_text(JSON_AT(scheduled, "message")),
              "A pod of %s waits at a scheduling gate", image);
    else if (streq(json_text(JSON_AT(scheduled, "status")), "False"))
        blame(pod, CAUSE_UNSCHEDULABLE, json_text(JSON_AT(scheduled, "message")),
              "No node can run a pod of %s", image);
    blame(pod, CAUSE_NOT_READY, json_text(JSON_AT(find_condition(status, "Ready"), "message")),
          "A pod of %s did not get ready in time", image);
}

static bool read_transition(const cJSON *condition, msec *wall)
{
    return parse_timestamp(json_text(JSON_AT(condition, "lastTransitionTime")), wall);
}

/* A kubelet that evicts or rejects a pod gives a reason in its status. A drain or a preemption sets only the
 * condition DisruptionTarget. */
static void examine_end(struct pod *pod, const cJSON *status, struct instant now)
{
    const cJSON *disruption = find_condition(status, "DisruptionTarget"), *account = status, *condition;
    msec changed;

    if (!streq(json_text(JSON_AT(status, "phase")), "Failed") || !*json_text(JSON_AT(status, "reason")))
        account = streq(json_text(JSON_AT(disruption, "status")), "True") ? disruption : NULL;
    if (!account)
        return;
    blame(pod, CAUSE_EVICTED, json_text(JSON_AT(account, "message")), "Kubernetes ended the pod %s (%s)",
          pod->object.name, json_text(JSON_AT(account, "reason")));
    pod->evicted_at = pod->object.created;
    cJSON_ArrayForEach (condition, JSON_AT(status, "conditions"))
        if (read_transition(condition, &changed))
            pod->evicted_at = MAX(pod->evicted_at, mono_of_stamp(now, changed));
}

static msec time_to_ready(const cJSON *status)
{
    msec started, ready;
    bool known = parse_timestamp(json_text(JSON_AT(status, "startTime")), &started) &&
                 read_transition(find_condition(status, "Ready"), &ready);

    return known && ready >= started ? ready - started : NEVER;
}

static void decode_cost(struct pod *pod, const cJSON *annotations)
{
    const cJSON *cost = JSON_AT(annotations, ANNOTATION_DELETION_COST);

    if (!cost)
        return;
    /* The marker repeats the cost, so that a cost which someone else has set since is seen as theirs. */
    bool own = streq(json_text(cost), json_text(JSON_AT(annotations, ANNOTATION_OWN_COST))) &&
               parse_int32(json_text(cost), &pod->cost);

    pod->cost_owner = own ? COST_OWN : COST_FOREIGN;
}

void pod_decode(struct object *object, const cJSON *json, struct instant now)
{
    struct pod *pod = OBJECT_AS(pod, object);
    const cJSON *metadata = JSON_AT(json, "metadata"), *status = JSON_AT(json, "status");
    msec started;

    pod->revision_uid = keep_text(&object->arena, JSON_AT(metadata, "labels", LABEL_REVISION_UID));
    pod->ip = keep_text(&object->arena, JSON_AT(status, "podIP"));
    pod->started = parse_timestamp(json_text(JSON_AT(status, "startTime")), &started)
                       ? mono_of_stamp(now, started)
                       : object->created;
    if (!parse_timestamp(json_text(JSON_AT(metadata, "deletionTimestamp")), &pod->gone_by))
        pod->gone_by = NEVER;
    pod->state = state_of(object, status);
    pod->cause = CAUSE_NONE;
    pod->detail = "";
    if (pod->state == POD_PENDING || pod->state == POD_UNREADY)
        examine(pod, JSON_AT(json, "spec"), status);
    else if (pod->state != POD_READY)
        examine_end(pod, status, now);
    pod->start_took = pod->state == POD_READY ? time_to_ready(status) : NEVER;
    pod->failing_since = pod->cause <= CAUSE_CRASH_LOOP ? now.mono : NEVER;
    pod->may_have_served = pod->state == POD_READY || pod->state == POD_UNREADY;
    decode_cost(pod, JSON_AT(metadata, "annotations"));
}

void pod_inherit(struct pod *pod, const struct pod *before)
{
    if (pod->failing_since != NEVER)
        pod->failing_since = MIN(pod->failing_since, before->failing_since);
    if (before->start_took != NEVER)
        pod->start_took = before->start_took;
    pod->may_have_served = pod->state == POD_READY || before->may_have_served;
}

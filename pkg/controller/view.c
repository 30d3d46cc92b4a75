#include "controller/view.h"

#include "base/clock.h"
#include "controller/load.h"
#include "controller/routes.h"
#include "controller/status.h"

static bool is_of_revision(const struct entry *entry, const char *revision_uid)
{
    return !*entry->autoscaler->revision_uid || streq(entry->autoscaler->revision_uid, revision_uid);
}

static bool is_target(const struct entry *entry, const struct deployment *deployment)
{
    return streq(deployment->object.name, entry->autoscaler->target.name) &&
           is_of_revision(entry, deployment->revision_uid);
}

bool entry_is_scalable(const struct entry *entry)
{
    return entry->autoscaler && entry->autoscaler->kpa && !entry->autoscaler->object.deleting &&
           (!entry->deployment || is_target(entry, entry->deployment));
}

struct pairs entry_annotations(const struct entry *entry)
{
    return entry->revision ? entry->revision->annotations : entry->autoscaler->annotations;
}

void entry_settings(const struct entry *entry, struct settings *settings)
{
    settings_resolve(settings, entry->subject.controller->settings, entry_annotations(entry),
                     entry->autoscaler->container_concurrency);
}

bool entry_has_pod(const struct entry *entry, const struct pod *pod)
{
    return is_of_revision(entry, pod->revision_uid);
}

static void gather_pods(struct view *view)
{
    const struct entry *entry = view->entry;

    view->pods = (struct pod_counts){0};
    view->symptom = NO_SYMPTOM;
    for (size_t i = 0; i < entry->pod_count; i++) {
        const struct pod *pod = entry->pods[i];

        if (pod->state == POD_ENDED || !entry_has_pod(entry, pod))
            continue;
        view->pods.ready += pod->state == POD_READY;
        view->pods.not_ready += pod->state != POD_READY;
        view->pods.pending += pod->state == POD_PENDING;
        view->pods.terminating += pod->state == POD_TERMINATING;
        symptom_add_pod(&view->symptom, pod);
    }
    if (entry->deployment)
        symptom_add_deployment(&view->symptom, entry->deployment);
    view->facts.ready = view->pods.ready;
    view->facts.replicas = entry->deployment ? entry->deployment->replicas : 0;
}

static msec true_since(struct conditions conditions, const char *type)
{
    return conditions_true(conditions, type) ? conditions_find(conditions, type)->since : NEVER;
}

static void gather_status(struct view *view)
{
    const struct autoscaler *autoscaler = view->entry->autoscaler;
    struct conditions conditions = autoscaler->object.conditions;
    const struct condition *active = conditions_find(conditions, CONDITION_ACTIVE);
    const struct condition *health = conditions_find(conditions, CONDITION_ACTIVATION_HEALTHY);
    struct facts *facts = &view->facts;

    facts->started_at = true_since(conditions, CONDITION_INITIALIZED);
    facts->activity = status_activity(autoscaler);
    facts->activity_since =
        active && !streq(active->reason, REASON_NOT_OWNED) ? active->since : facts->now.mono;
    facts->failing_since = NEVER;
    if (facts->ready == 0 && symptom_is_failure(view->symptom))
        facts->failing_since = health && streq(health->reason, cause_name(view->symptom.cause))
                                   ? health->since
                                   : facts->now.mono;
}

static void gather_network(struct view *view)
{
    const struct entry *entry = view->entry;
    const struct sks *sks = entry->sks;
    const char *uid = entry->autoscaler->object.uid;
    struct facts *facts = &view->facts;

    view->foreign = sks && !streq(sks->owner_uid, uid)                       ? KIND_SKS
                    : entry->metric && !streq(entry->metric->owner_uid, uid) ? KIND_METRIC
                                                                             : KIND_COUNT;
    facts->networked = sks && view->foreign == KIND_COUNT && *sks->private_service_name && *sks->service_name;
    facts->proxy = !sks || sks->proxy;
    facts->activator_since =
        sks && sks->proxy ? true_since(sks->object.conditions, CONDITION_ACTIVATOR_IN_PATH) : NEVER;
}

void view_gather(struct view *view, struct entry *entry)
{
    struct instant now = clock_now();

    view->entry = entry;
    entry_settings(entry, &view->settings);
    view->facts = (struct facts){
        .now = now,
        .settings = &view->settings,
        .standing = routes_standing(entry, now.wall),
        .created = entry->revision ? entry->revision->object.created : entry->autoscaler->object.created,
        .request_timeout = entry->revision ? entry->revision->request_timeout : DEFAULT_REQUEST_TIMEOUT,
        .inherited = entry->inherited,
    };
    gather_pods(view);
    gather_status(view);
    gather_network(view);
    load_add_facts(entry, &view->facts);
}

bool view_make(struct view *view, struct entry *entry)
{
    if (!entry->managed || !entry_is_scalable(entry))
        return false;
    view_gather(view, entry);
    plan_make(&view->plan, &view->facts);
    return true;
}

#include "apply/sks.h"

#include "apply/patch.h"
#include "base/clock.h"

static bool sks_differs(const struct snapshot *snapshot)
{
    const struct autoscaler *autoscaler = snapshot->state->autoscaler;
    const struct sks *sks = snapshot->state->sks;

    if (!sks)
        return true;
    if (snapshot->foreign == KIND_SKS || sks->object.deleting)
        return false;
    return sks->proxy != snapshot->plan.proxy || sks->activators != snapshot->plan.activators ||
           !streq(sks->protocol, autoscaler->protocol) || !streq(sks->target.name, autoscaler->target.name) ||
           !streq(sks->target.kind, autoscaler->target.kind) ||
           !streq(sks->target.api_version, autoscaler->target.api_version);
}

static bool compose(struct write_context *context, struct work_item *item, const cJSON *template,
                    struct write *write)
{
    struct snapshot snapshot;

    if (!snapshot_take(&snapshot, context->store, as_revision_state(item), clock_now()) ||
        !sks_differs(&snapshot))
        return false;

    const struct autoscaler *autoscaler = snapshot.state->autoscaler;
    const struct sks *sks = snapshot.state->sks;
    cJSON *spec =
        sks ? patch_spec(write, &sks->object) : create_owned(write, KIND_SKS, &autoscaler->object, template);

    if (!spec)
        return true;

    cJSON *target = cJSON_AddObjectToObject(spec, "objectRef");

    cJSON_AddStringToObject(target, "apiVersion", autoscaler->target.api_version);
    cJSON_AddStringToObject(target, "kind", autoscaler->target.kind);
    cJSON_AddStringToObject(target, "name", autoscaler->target.name);
    cJSON_AddStringToObject(spec, "protocolType", autoscaler->protocol);
    cJSON_AddStringToObject(spec, "mode", snapshot.plan.proxy ? "Proxy" : "Serve");
    json_add_integer(spec, "numActivators", snapshot.plan.activators);
    return true;
}

void sks_sync(struct writer *writer, const struct snapshot *snapshot)
{
    static const struct write_handler HANDLER = {KIND_SKS, compose, NULL};
    /* Under load, putting the activator in the path is what protects the pods from a burst. */
    bool protects =
        snapshot->plan.proxy && !snapshot->facts.proxy && snapshot->facts.measured.demand.allowed > 0;

    if (sks_differs(snapshot))
        writer_request(writer, &snapshot->state->item, &HANDLER, protects ? URGENCY_PATH : URGENCY_ROUTINE);
}

#include "knative/rollout_status.h"

#include <math.h>

#include "base/mem.h"

/* Far above any cluster, and low enough that sums of counts cannot overflow. */
#define LARGEST_COUNT 10000000

const struct rollout_status NO_ROLLOUT_STATUS;

static const char *const STEPS[STEP_COUNT] = {
    [STEP_NONE] = "",
    [STEP_MEASURING] = "Measuring",
    [STEP_MAKING_ROOM] = "MakingRoom",
    [STEP_WARMING] = "Warming",
    [STEP_SHORT] = "ShortOfPods",
    [STEP_ROUTING] = "AwaitingTraffic",
    [STEP_SETTLING] = "Settling",
    [STEP_FAILED] = "Failed",
    [STEP_BLOCKED] = "Blocked",
};

static const char *const REFUSALS[REFUSAL_COUNT] = {
    [REFUSAL_NONE] = "", [REFUSAL_QUOTA] = "QuotaExceeded", [REFUSAL_NODES] = "Unschedulable"};

enum part { TOP, ROLLOUT, BUDGET, LOAD, ROOM, STANDBY, PART_COUNT };

/* The JSON objects, each after its parent. */
static const struct {
    enum part parent;
    const char *key;
} PARTS[PART_COUNT] = {[ROLLOUT] = {TOP, "rollout"},
                       [BUDGET] = {ROLLOUT, "budget"},
                       [LOAD] = {TOP, "load"},
                       [ROOM] = {TOP, "room"},
                       [STANDBY] = {TOP, "standby"}};

#define AT(member) offsetof(struct rollout_status, member), false
/* Left out while it is 0. */
#define IF_SET(member) offsetof(struct rollout_status, member), true

static const struct field {
    enum part part;
    enum { FLAG, COUNT, INTEGER, AMOUNT, TIME, STEP, REFUSAL } type;
    const char *key;
    size_t offset;
    bool optional;
} FIELDS[] = {
    {TOP, COUNT, "percent", AT(percent)},
    {ROLLOUT, STEP, "step", AT(rollout.step)},
    {ROLLOUT, FLAG, "gated", AT(rollout.gated)},
    {ROLLOUT, COUNT, "fromPercent", AT(rollout.from)},
    {ROLLOUT, COUNT, "pods", AT(rollout.pods)},
    {ROLLOUT, INTEGER, "progress", AT(rollout.progress)},
    {ROLLOUT, TIME, "began", AT(rollout.began)},
    {ROLLOUT, TIME, "progressed", AT(rollout.progressed)},
    {BUDGET, COUNT, "size", AT(rollout.budget.size)},
    {BUDGET, COUNT, "limit", AT(rollout.budget.limit)},
    {BUDGET, COUNT, "oldPods", AT(rollout.budget.old_pods)},
    {BUDGET, COUNT, "keep", AT(rollout.budget.keep)},
    {BUDGET, AMOUNT, "rps", AT(rollout.budget.rps)},
    {BUDGET, COUNT, "newNeeds", IF_SET(rollout.budget.new_needs)},
    {BUDGET, COUNT, "oldNeeds", IF_SET(rollout.budget.old_needs)},
    {LOAD, FLAG, "served", AT(load.served)},
    {LOAD, AMOUNT, "concurrency", AT(load.concurrency)},
    {LOAD, AMOUNT, "rps", AT(load.rps)},
    {LOAD, COUNT, "pods", AT(load.pods)},
    {LOAD, AMOUNT, "slots", AT(load.slots)},
    {LOAD, AMOUNT, "uncovered", IF_SET(load.uncovered)},
    {LOAD, AMOUNT, "podRps", IF_SET(load.pod_rps)},
    {ROOM, REFUSAL, "refusal", AT(room.refusal)},
    {ROOM, COUNT, "pods", AT(room.pods)},
    {ROOM, COUNT, "needs", AT(room.needs)},
    {ROOM, TIME, "since", AT(room.since)},
    {ROOM, TIME, "retry", AT(room.retry)},
    {STANDBY, COUNT, "percent", IF_SET(standby.percent)},
    {STANDBY, COUNT, "pods", IF_SET(standby.pods)},
    {STANDBY, COUNT, "had", IF_SET(standby.had)},
    {STANDBY, COUNT, "kept", IF_SET(standby.kept)},
    {STANDBY, AMOUNT, "podsPerRps", IF_SET(standby.pods_per_rps)},
    {STANDBY, TIME, "began", IF_SET(standby.began)},
    {STANDBY, TIME, "moved", IF_SET(standby.moved)},
    {STANDBY, TIME, "lowSince", IF_SET(standby.low_since)},
};

const char *rollout_step_name(enum rollout_step step)
{
    return STEPS[step];
}

static int read_choice(const cJSON *json, const char *const *names, int count)
{
    while (--count > 0 && !streq(names[count], json_text(json)))
        continue;
    return count;
}

static void read_field(const struct field *field, const cJSON *json, void *value)
{
    msec wall;

    if (field->type == FLAG)
        *(bool *)value = cJSON_IsTrue(json);
    else if (field->type == COUNT)
        *(int32_t *)value = MAX(0, MIN(LARGEST_COUNT, json_int32(json, 0)));
    else if (field->type == INTEGER)
        *(int32_t *)value = json_int32(json, 0);
    else if (field->type == AMOUNT)
        *(double *)value =
            cJSON_IsNumber(json) && isfinite(json->valuedouble) ? fmax(0, json->valuedouble) : 0;
    else if (field->type == TIME)
        *(msec *)value = parse_timestamp(json_text(json), &wall) ? whole_seconds(wall) : 0;
    else if (field->type == STEP)
        *(enum rollout_step *)value = read_choice(json, STEPS, STEP_COUNT);
    else
        *(enum refusal *)value = read_choice(json, REFUSALS, REFUSAL_COUNT);
}

struct rollout_status rollout_status_parse(const char *text)
{
    cJSON *json = json_parse(text, strlen(text), &(struct err){0});
    const cJSON *parts[PART_COUNT] = {json};
    struct rollout_status status = {0};

    for (enum part part = ROLLOUT; part < PART_COUNT; part++)
        parts[part] = JSON_AT(parts[PARTS[part].parent], PARTS[part].key);
    for (const struct field *field = FIELDS; field < FIELDS + COUNT_OF(FIELDS); field++)
        read_field(field, JSON_AT(parts[field->part], field->key), (char *)&status + field->offset);
    status.load.given = cJSON_IsObject(parts[LOAD]);
    cJSON_Delete(json);
    if (status.rollout.step == STEP_NONE)
        status.rollout = NO_ROLLOUT_STATUS.rollout;
    if (status.room.refusal == REFUSAL_NONE)
        status.room = NO_ROLLOUT_STATUS.room;
    return status;
}

static cJSON *write_field(const struct field *field, const void *value)
{
    switch (field->type) {
    case FLAG:
        return cJSON_CreateBool(*(const bool *)value);
    case COUNT: /* limited as it is when read, so that a status equals what comes back of it */
    case INTEGER:
        return cJSON_CreateNumber(MIN(LARGEST_COUNT, *(const int32_t *)value));
    case AMOUNT:
        return cJSON_CreateNumber(*(const double *)value);
    case TIME:
        return cJSON_CreateString(format_timestamp(*(const msec *)value).text);
    case STEP:
        return cJSON_CreateString(STEPS[*(const enum rollout_step *)value]);
    default:
        return cJSON_CreateString(REFUSALS[*(const enum refusal *)value]);
    }
}

/* The caller frees it. */
static char *format_status(const struct rollout_status *status)
{
    const bool present[PART_COUNT] = {true,
                                      status->rollout.step != STEP_NONE,
                                      status->rollout.step != STEP_NONE && status->rollout.budget.size > 0,
                                      status->load.given,
                                      status->room.refusal != REFUSAL_NONE,
                                      status->standby.percent > 0 || status->standby.had > 0};
    cJSON *parts[PART_COUNT] = {cJSON_CreateObject()};

    for (const struct field *field = FIELDS; field < FIELDS + COUNT_OF(FIELDS); field++) {
        enum part part = field->part;
        const void *value = (const char *)status + field->offset;
        size_t size = field->type == COUNT ? sizeof(int32_t) : sizeof(int64_t);

        if (!present[part] || (field->optional && memcmp(value, &(int64_t){0}, size) == 0))
            continue;
        if (!parts[part])
            parts[part] = cJSON_AddObjectToObject(parts[PARTS[part].parent], PARTS[part].key);
        cJSON_AddItemToObject(parts[part], field->key, write_field(field, value));
    }
    return json_finish(parts[TOP]);
}

cJSON *rollout_status_encode(const struct rollout_status *status)
{
    if (rollout_status_equal(status, &NO_ROLLOUT_STATUS))
        return cJSON_CreateNull();

    char *text = format_status(status);
    cJSON *json = cJSON_CreateString(text);

    free(text);
    return json;
}

bool rollout_status_equal(const struct rollout_status *a, const struct rollout_status *b)
{
    if (!rollout_status_is_live(a) && !rollout_status_is_live(b))
        return a->percent == b->percent && a->standby.had == b->standby.had;

    char *first = format_status(a), *second = format_status(b);
    bool equal = streq(first, second);

    free(first);
    free(second);
    return equal;
}

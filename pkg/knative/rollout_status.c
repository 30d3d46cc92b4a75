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
};

static const char *const REFUSALS[REFUSAL_COUNT] = {
    [REFUSAL_NONE] = "", [REFUSAL_QUOTA] = "QuotaExceeded", [REFUSAL_NODES] = "Unschedulable"};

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

static int32_t read_count(const cJSON *json)
{
    return MAX(0, MIN(LARGEST_COUNT, json_int32(json, 0)));
}

static double read_amount(const cJSON *json)
{
    return cJSON_IsNumber(json) && isfinite(json->valuedouble) ? fmax(0, json->valuedouble) : 0;
}

static msec read_time(const cJSON *json)
{
    msec wall;

    return parse_timestamp(json_text(json), &wall) ? whole_seconds(wall) : 0;
}

static struct budget read_budget(const cJSON *json)
{
    return (struct budget){
        .size = read_count(JSON_AT(json, "size")),
        .limit = read_count(JSON_AT(json, "limit")),
        .old_pods = read_count(JSON_AT(json, "oldPods")),
        .keep = read_count(JSON_AT(json, "keep")),
        .rps = read_amount(JSON_AT(json, "rps")),
    };
}

static struct rollout read_rollout(const cJSON *json)
{
    return (struct rollout){
        .step = (enum rollout_step)read_choice(JSON_AT(json, "step"), STEPS, STEP_COUNT),
        .gated = cJSON_IsTrue(JSON_AT(json, "gated")),
        .from = read_count(JSON_AT(json, "fromPercent")),
        .pods = read_count(JSON_AT(json, "pods")),
        .progress = json_int32(JSON_AT(json, "progress"), 0),
        .began = read_time(JSON_AT(json, "began")),
        .progressed = read_time(JSON_AT(json, "progressed")),
        .budget = read_budget(JSON_AT(json, "budget")),
    };
}

static struct published_load read_load(const cJSON *json)
{
    return (struct published_load){
        .given = cJSON_IsObject(json),
        .served = cJSON_IsTrue(JSON_AT(json, "served")),
        .concurrency = read_amount(JSON_AT(json, "concurrency")),
        .rps = read_amount(JSON_AT(json, "rps")),
        .pods = read_count(JSON_AT(json, "pods")),
        .slots = read_amount(JSON_AT(json, "slots")),
    };
}

static struct room read_room(const cJSON *json)
{
    return (struct room){
        .refusal = (enum refusal)read_choice(JSON_AT(json, "refusal"), REFUSALS, REFUSAL_COUNT),
        .pods = read_count(JSON_AT(json, "pods")),
        .needs = read_count(JSON_AT(json, "needs")),
        .since = read_time(JSON_AT(json, "since")),
        .retry = read_time(JSON_AT(json, "retry")),
    };
}

struct rollout_status rollout_status_parse(const char *text)
{
    struct err ignored;
    cJSON *json = json_parse(text, strlen(text), &ignored);
    struct rollout_status status = {
        .percent = read_count(JSON_AT(json, "percent")),
        .rollout = read_rollout(JSON_AT(json, "rollout")),
        .load = read_load(JSON_AT(json, "load")),
        .room = read_room(JSON_AT(json, "room")),
    };

    cJSON_Delete(json);
    if (status.rollout.step == STEP_NONE)
        status.rollout = NO_ROLLOUT_STATUS.rollout;
    if (status.room.refusal == REFUSAL_NONE)
        status.room = NO_ROLLOUT_STATUS.room;
    return status;
}

/* Limited as it is when read, so that a status equals what comes back of it. */
static void add_count(cJSON *json, const char *key, int32_t count)
{
    json_add_integer(json, key, MIN(LARGEST_COUNT, count));
}

static void add_time(cJSON *json, const char *key, msec wall)
{
    cJSON_AddStringToObject(json, key, format_timestamp(wall).text);
}

static void write_budget(cJSON *json, const struct budget *budget)
{
    add_count(json, "size", budget->size);
    add_count(json, "limit", budget->limit);
    add_count(json, "oldPods", budget->old_pods);
    add_count(json, "keep", budget->keep);
    cJSON_AddNumberToObject(json, "rps", budget->rps);
}

static void write_rollout(cJSON *json, const struct rollout *rollout)
{
    cJSON_AddStringToObject(json, "step", STEPS[rollout->step]);
    cJSON_AddBoolToObject(json, "gated", rollout->gated);
    add_count(json, "fromPercent", rollout->from);
    add_count(json, "pods", rollout->pods);
    json_add_integer(json, "progress", rollout->progress);
    add_time(json, "began", rollout->began);
    add_time(json, "progressed", rollout->progressed);
    if (rollout->budget.size > 0)
        write_budget(cJSON_AddObjectToObject(json, "budget"), &rollout->budget);
}

static void write_load(cJSON *json, const struct published_load *load)
{
    cJSON_AddBoolToObject(json, "served", load->served);
    cJSON_AddNumberToObject(json, "concurrency", load->concurrency);
    cJSON_AddNumberToObject(json, "rps", load->rps);
    add_count(json, "pods", load->pods);
    cJSON_AddNumberToObject(json, "slots", load->slots);
}

static void write_room(cJSON *json, const struct room *room)
{
    cJSON_AddStringToObject(json, "refusal", REFUSALS[room->refusal]);
    add_count(json, "pods", room->pods);
    add_count(json, "needs", room->needs);
    add_time(json, "since", room->since);
    add_time(json, "retry", room->retry);
}

/* The caller frees it. */
static char *format_status(const struct rollout_status *status)
{
    cJSON *json = cJSON_CreateObject();

    add_count(json, "percent", status->percent);
    if (status->rollout.step != STEP_NONE)
        write_rollout(cJSON_AddObjectToObject(json, "rollout"), &status->rollout);
    if (status->load.given)
        write_load(cJSON_AddObjectToObject(json, "load"), &status->load);
    if (status->room.refusal != REFUSAL_NONE)
        write_room(cJSON_AddObjectToObject(json, "room"), &status->room);
    return json_finish(json);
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
        return a->percent == b->percent;

    char *first = format_status(a), *second = format_status(b);
    bool equal = streq(first, second);

    free(first);
    free(second);
    return equal;
}

#include "sim/cast_replay.h"

#include "pool/allocate.h"
#include "sim/replay_report.h"
#include "sim/waits.h"

static bool assign_roles(struct cast_replay *replay, const struct service_traces *traces, struct err *err)
{
    for (size_t i = 0; i < traces->count; i++) {
        struct cast_member *member = cast_find(replay->cast, traces->items[i].name, err);

        if (!member)
            return false;
        for (size_t other = 0; other < i; other++)
            if (replay->roles[other].member == member)
                return err_set(err, "the trace calls one Service both %s and %s", traces->items[other].name,
                               traces->items[i].name);
        replay->roles[replay->count++] =
            (struct cast_role){.member = member, .trace = &traces->items[i].trace};
    }
    return true;
}

/* Each starts with its usual pods, as far as its pools have room left for them. */
static void begin_runs(struct cast_replay *replay, struct replay_options options)
{
    const struct pool_specs *specs = replay->cast->specs;

    for (struct cast_role *role = replay->roles; role < replay->roles + replay->count; role++) {
        double pods = replay_initial_pods(&role->member->scenario.settings);

        for (size_t pool = 0; pool < specs->count; pool++)
            if (cast_weight(role->member, pool) > 0)
                pods = fmin(pods, floor((specs->items[pool].size - replay->pools[pool].most_held) /
                                        cast_weight(role->member, pool)));
        for (size_t pool = 0; pool < specs->count; pool++)
            replay->pools[pool].most_held += pods * cast_weight(role->member, pool);
        options.member = role->member;
        role->run = replay_begin(role->trace, &role->member->scenario, (int32_t)pods, options);
    }
}

static bool is_over(const struct cast_replay *replay)
{
    for (size_t i = 0; i < replay->count; i++)
        if (!replay_is_over(replay->roles[i].run))
            return false;
    return true;
}

static void note_pools(struct cast_replay *replay)
{
    for (size_t pool = 0; pool < replay->cast->specs->count; pool++) {
        struct pool_totals totals = pool_totals_of(&replay->cast->ledgers[pool]);
        struct pool_outcome *outcome = &replay->pools[pool];

        outcome->held += totals.held;
        outcome->most_held = fmax(outcome->most_held, totals.held);
        outcome->seconds_short += totals.needed > replay->cast->specs->items[pool].size;
        outcome->seconds++;
    }
}

bool cast_replay_run(struct cast_replay *replay, struct cast *cast, const struct service_traces *traces,
                     struct replay_options options, struct err *err)
{
    *replay = (struct cast_replay){.cast = cast,
                                   .roles = xcalloc(traces->count, sizeof *replay->roles),
                                   .pools = xcalloc(cast->specs->count, sizeof *replay->pools)};
    if (!assign_roles(replay, traces, err))
        return false;
    if (options.detail == DETAIL_DECISIONS)
        fputs(REPLAY_COLUMNS ",service\n", options.out);
    for (begin_runs(replay, options); !is_over(replay); note_pools(replay))
        for (size_t i = 0; i < replay->count; i++)
            replay_play_second(replay->roles[i].run);
    for (size_t i = 0; i < replay->count; i++)
        replay->roles[i].replay = replay_end(replay->roles[i].run);
    return true;
}

void cast_replay_free(struct cast_replay *replay)
{
    for (size_t i = 0; i < replay->count; i++)
        replay_free(&replay->roles[i].replay);
    free(replay->roles);
    free(replay->pools);
}

/* Of one Service, or of the members of a pool together. */
struct sum {
    int64_t pod_seconds, cold_starts, seconds_short;
    size_t requests, unserved;
    struct waits waits;
};

/* Of the `count` roles from `first` on; but only of a pool's members, unless `pool` is NULL. */
static struct sum sum_of(const struct cast_role *first, size_t count, const struct pool_spec *pool)
{
    struct sum sum = {0};
    msec *waits = NULL;

    for (const struct cast_role *role = first; role < first + count; role++) {
        size_t requests = role->trace->request_count;

        if (pool && pool_weight(pool, role->member->workload->footprint) == 0)
            continue;
        waits = xrealloc(waits, sum.requests + requests + 1, sizeof *waits);
        memcpy(waits + sum.requests, role->replay.waits, requests * sizeof *waits);
        sum.requests += requests;
        sum.unserved += role->replay.unserved;
        sum.pod_seconds += role->replay.pod_seconds;
        sum.cold_starts += role->replay.cold_starts;
        sum.seconds_short += role->replay.seconds_short;
    }
    sum.waits = waits_summarize(waits, sum.requests);
    free(waits);
    return sum;
}

static void print_sum(FILE *out, int width, const char *kind, const char *name, struct sum sum,
                      bool has_waits)
{
    fprintf(out, "%s%-*s  %11jd  %11jd  %14jd", kind, width - (int)strlen(kind), name,
            (intmax_t)sum.pod_seconds, (intmax_t)sum.cold_starts, (intmax_t)sum.seconds_short);
    if (has_waits)
        fprintf(out, "  %8zu  %13s  %15s", sum.requests, format_share(sum.waits.over_one_second).text,
                format_wait(sum.waits.p99).text);
    if (sum.unserved > 0)
        fprintf(out, "  (%zu never served)", sum.unserved);
    fputc('\n', out);
}

static double mean_held(const struct pool_outcome *outcome)
{
    return round(outcome->held / (double)outcome->seconds / 100) * 100;
}

void cast_replay_print(FILE *out, const struct cast_replay *replay)
{
    const struct pool_specs *specs = replay->cast->specs;
    bool has_waits = replay->roles[0].trace->request_count > 0;
    size_t width = 0;

    for (size_t i = 0; i < replay->count; i++)
        width = MAX(width, strlen(replay->roles[i].member->key));
    for (size_t i = 0; i < specs->count; i++)
        width = MAX(width, strlen("pool ") + strlen(specs->items[i].name));
    fprintf(out, "%*s  pod-seconds  cold starts  under capacity%s\n", (int)width, "",
            has_waits ? "  requests  waits over 1s  99th percentile" : "");
    for (const struct cast_role *role = replay->roles; role < replay->roles + replay->count; role++)
        print_sum(out, (int)width, "", role->member->key, sum_of(role, 1, NULL), has_waits);
    for (const struct pool_spec *pool = specs->items; pool < specs->items + specs->count; pool++)
        print_sum(out, (int)width, "pool ", pool->name, sum_of(replay->roles, replay->count, pool),
                  has_waits);
    for (size_t i = 0; i < specs->count; i++) {
        const struct pool_outcome *outcome = &replay->pools[i];

        fprintf(out,
                "\nPool %s has %s %s. It held %s on average and %s at most, and was too small for %s of the "
                "time.\n",
                specs->items[i].name, format_quantity(specs->items[i].size).text, specs->items[i].resource,
                format_quantity(mean_held(outcome)).text, format_quantity(outcome->most_held).text,
                format_share((double)outcome->seconds_short / (double)outcome->seconds).text);
    }
}

static cJSON *pool_json(const struct cast_replay *replay, size_t index)
{
    const struct pool_spec *pool = &replay->cast->specs->items[index];
    const struct pool_outcome *outcome = &replay->pools[index];
    struct sum sum = sum_of(replay->roles, replay->count, pool);
    cJSON *json = cJSON_CreateObject();

    cJSON_AddStringToObject(json, "name", pool->name);
    cJSON_AddStringToObject(json, "resource", pool->resource);
    cJSON_AddNumberToObject(json, "size", pool->size / 1000);
    cJSON_AddNumberToObject(json, "meanHeld", mean_held(outcome) / 1000);
    cJSON_AddNumberToObject(json, "mostHeld", outcome->most_held / 1000);
    json_add_integer(json, "secondsTooSmall", outcome->seconds_short);
    json_add_integer(json, "podSeconds", sum.pod_seconds);
    json_add_integer(json, "coldStarts", sum.cold_starts);
    json_add_integer(json, "requests", (int64_t)sum.requests);
    json_add_integer(json, "unserved", (int64_t)sum.unserved);
    if (sum.requests > 0)
        waits_add_json(json, &sum.waits);
    return json;
}

cJSON *cast_replay_json(const struct cast_replay *replay)
{
    cJSON *json = cJSON_CreateObject(), *services = cJSON_AddArrayToObject(json, "services");
    cJSON *pools = cJSON_AddArrayToObject(json, "pools");

    for (const struct cast_role *role = replay->roles; role < replay->roles + replay->count; role++) {
        cJSON *service = cJSON_CreateObject();

        cJSON_AddStringToObject(service, "service", role->member->key);
        json_add_integer(service, "requests", (int64_t)role->trace->request_count);
        replay_add_totals(service, role->trace, &role->replay);
        cJSON_AddItemToArray(services, service);
    }
    for (size_t i = 0; i < replay->cast->specs->count; i++)
        cJSON_AddItemToArray(pools, pool_json(replay, i));
    return json;
}

#include "observe/verdict.h"

#include <utlist.h>

#include "base/log.h"

/* The differences that one rule has made. */
struct group {
    const char *rule; /* static */
    uint64_t decisions;
    msec more, fewer; /* pod-time, against the cluster's */
    char *example;    /* the widest difference */
    int32_t example_gap;
    struct group *next;
};

struct verdict {
    msec began;
    uint64_t agreed, differed, set_apart;
    msec pod_time_set_apart;
    struct group *groups; /* the most pod-time first */
};

struct verdict *verdict_new(msec now)
{
    struct verdict *verdict = xcalloc(1, sizeof *verdict);

    verdict->began = now;
    return verdict;
}

void verdict_free(struct verdict *verdict)
{
    struct group *group, *next;

    if (!verdict)
        return;
    LL_FOREACH_SAFE (verdict->groups, group, next) {
        free(group->example);
        free(group);
    }
    free(verdict);
}

static struct group *group_of(struct verdict *verdict, const char *rule)
{
    struct group *group;

    LL_FOREACH (verdict->groups, group) {
        if (streq(group->rule, rule))
            return group;
    }
    group = xcalloc(1, sizeof *group);
    group->rule = rule;
    LL_PREPEND(verdict->groups, group);
    return group;
}

static int by_pod_time(const struct group *a, const struct group *b)
{
    return a->more + a->fewer >= b->more + b->fewer ? -1 : 1;
}

static char *example_of(const struct snapshot *snapshot)
{
    struct buf text = {0};

    buf_printf(&text, "%s at %s, %d in place of %d: ", snapshot->state->item.key,
               format_timestamp(snapshot->facts.now.wall).text, snapshot->plan.replicas,
               snapshot->facts.replicas);
    plan_put_reason(&text, &snapshot->facts, &snapshot->plan);
    return buf_take(&text);
}

static void count_difference(struct verdict *verdict, struct dispute *dispute,
                             const struct snapshot *snapshot)
{
    struct group *group = group_of(verdict, rule_name(snapshot->plan.rule, &snapshot->facts));

    verdict->differed += dispute->decisions;
    group->decisions += dispute->decisions;
    *(dispute->gap > 0 ? &group->more : &group->fewer) += dispute->pod_time;
    if (abs(dispute->gap) > group->example_gap) {
        free(group->example);
        group->example = example_of(snapshot);
        group->example_gap = abs(dispute->gap);
    }
    dispute->decisions = 0;
    dispute->pod_time = 0;
    LL_SORT(verdict->groups, by_pod_time);
}

void verdict_count(struct verdict *verdict, struct dispute *dispute, const struct snapshot *snapshot)
{
    int32_t gap = snapshot->plan.replicas - snapshot->facts.replicas;
    msec now = snapshot->facts.now.mono;

    if ((int64_t)gap * dispute->gap <= 0) {
        verdict->agreed += dispute->decisions + (gap == 0);
        *dispute = (struct dispute){.since = now};
    }
    if (gap == 0)
        return;
    dispute->gap = gap;
    dispute->decisions++;
    dispute->pod_time += abs(gap) * DECISION_PERIOD;
    if (now >= dispute->since + DIFFERENCE_PATIENCE)
        count_difference(verdict, dispute, snapshot);
}

void verdict_set_apart(struct verdict *verdict, struct dispute *dispute, const struct snapshot *snapshot)
{
    verdict->set_apart++;
    verdict->pod_time_set_apart += (snapshot->facts.replicas - snapshot->plan.replicas) * DECISION_PERIOD;
    *dispute = (struct dispute){0};
}

static void add_set_apart(cJSON *json, const struct verdict *verdict)
{
    double pod_hours = (double)verdict->pod_time_set_apart / HOUR;

    json_add_format(
        json, "summary",
        "%ju more decisions, with %.3f pod-hours fewer than stock, are set apart and are no saving: "
        "stock may have had those pods for requests that waited in the activator",
        (uintmax_t)verdict->set_apart, pod_hours);
    json_add_integer(json, "decisions", (int64_t)verdict->set_apart);
    cJSON_AddNumberToObject(json, "podHours", pod_hours);
}

static cJSON *describe_group(const struct group *group)
{
    double more = (double)group->more / HOUR, fewer = (double)group->fewer / HOUR;
    cJSON *json = cJSON_CreateObject();

    json_add_format(json, "summary", "%s: %ju decisions, with %.3f pod-hours more and %.3f fewer than stock",
                    group->rule, (uintmax_t)group->decisions, more, fewer);
    cJSON_AddStringToObject(json, "rule", group->rule);
    json_add_integer(json, "decisions", (int64_t)group->decisions);
    cJSON_AddNumberToObject(json, "podHoursMore", more);
    cJSON_AddNumberToObject(json, "podHoursFewer", fewer);
    cJSON_AddStringToObject(json, "example", group->example);
    return json;
}

static void add_summary(cJSON *json, const struct verdict *verdict, msec duration)
{
    uint64_t decisions = verdict->agreed + verdict->differed;
    /* Rounded down, so that only full agreement reads as 100%. */
    double percent = floor(1000.0 * (double)verdict->agreed / (double)MAX(1, decisions)) / 10;

    if (decisions == 0)
        json_add_format(json, "summary",
                        "Over %s, no revision had pods whose load was known, so nothing was compared",
                        format_duration(duration).text);
    else
        json_add_format(json, "summary", "Over %s, %ju of %ju decisions agreed with stock (%.1f%%)",
                        format_duration(duration).text, (uintmax_t)verdict->agreed, (uintmax_t)decisions,
                        percent);
}

cJSON *verdict_describe(const struct verdict *verdict, msec now)
{
    msec duration = (now - verdict->began) / SECOND * SECOND;
    cJSON *json = cJSON_CreateObject();
    const struct group *group;

    add_summary(json, verdict, duration);
    json_add_integer(json, "seconds", duration / SECOND);
    json_add_integer(json, "decisions", (int64_t)(verdict->agreed + verdict->differed));
    json_add_integer(json, "agreed", (int64_t)verdict->agreed);

    cJSON *differences = cJSON_AddArrayToObject(json, "differences");

    LL_FOREACH (verdict->groups, group)
        cJSON_AddItemToArray(differences, describe_group(group));
    if (verdict->set_apart > 0)
        add_set_apart(cJSON_AddObjectToObject(json, "setApart"), verdict);
    return json;
}

void verdict_log(const struct verdict *verdict, msec now)
{
    cJSON *json = verdict_describe(verdict, now);
    const cJSON *each;

    log_info("the dry run's verdict: %s", json_text(JSON_AT(json, "summary")));
    cJSON_ArrayForEach (each, JSON_AT(json, "differences"))
        LOG(LOG_INFO, FIELDS(LOG_TEXT("rule", json_text(JSON_AT(each, "rule")))),
            "the dry run's verdict on %s; for example %s", json_text(JSON_AT(each, "summary")),
            json_text(JSON_AT(each, "example")));
    if (JSON_AT(json, "setApart"))
        log_info("beside the dry run's verdict: %s", json_text(JSON_AT(json, "setApart", "summary")));
    cJSON_Delete(json);
}

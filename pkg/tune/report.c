#include "tune/report.h"

#include <math.h>

#include "base/json.h"

static struct time_text span_of(const struct tuning *tuning, enum trace_part part)
{
    return format_duration((msec)tuning->parts[part].seconds * SECOND);
}

static void print_premises(FILE *out, const struct tuning *tuning)
{
    fprintf(out, "Goal: %s. Pods start in %s, stop in %s, and take ", wait_goal_format(tuning->goal).text,
            format_duration(tuning->start_time).text, format_duration(tuning->stop_time).text);
    if (tuning->container_concurrency > 0)
        fprintf(out, "%d request%s", tuning->container_concurrency,
                tuning->container_concurrency == 1 ? "" : "s");
    else
        fputs("any number of requests", out);
    fprintf(
        out,
        " at once.\nTried %zu settings on the first part of the trace, and tested the best on the rest.\n",
        tuning->trial_count);
}

static void print_table(FILE *out, const struct tuning *tuning)
{
    char first[64], rest[64];

    snprintf(first, sizeof first, "first %s", span_of(tuning, FIRST_PART).text);
    snprintf(rest, sizeof rest, "remaining %s", span_of(tuning, REST).text);
    fprintf(out, "\n%-12s%-24s%s\n", "", first, rest);
    fprintf(out, "%-12s%11s %7s     %11s %7s %9s %9s %7s\n", "", "pod-seconds", "late", "pod-seconds", "late",
            "p50 wait", "p99 wait", "starts");
    for (size_t i = 0; i < tuning->count; i++) {
        const struct proposal *proposal = &tuning->proposals[i];
        const struct outcome *early = &proposal->outcomes[FIRST_PART], *later = &proposal->outcomes[REST];

        fprintf(out, "%-12s%11jd %7s     %11jd %7s %9s %9s %7jd%s\n", proposal->name,
                (intmax_t)early->pod_seconds, format_share(early->late).text, (intmax_t)later->pod_seconds,
                format_share(later->late).text, format_wait(later->waits.p50).text,
                format_wait(later->waits.p99).text, (intmax_t)later->starts,
                !later->meets_goal  ? ""
                : early->meets_goal ? "  meets the goal"
                                    : "  misses it on the first part");
    }
    fputc('\n', out);
}

/* In the form that `replay --variant` takes. */
static void print_changes(FILE *out, const struct proposal *proposal)
{
    fprintf(out, "%-12s%s", proposal->name, proposal->changes.count > 0 ? "" : "the present settings");
    for (size_t i = 0; i < proposal->changes.count; i++)
        fprintf(out, "%s%s", i > 0 ? "," : "", proposal->changes.items[i] + strlen(AUTOSCALING_PREFIX));
    fputc('\n', out);
}

static void print_comparison(FILE *out, const struct outcome *chosen, const struct outcome *present)
{
    double change = round(100 * (double)(chosen->pod_seconds - present->pod_seconds) /
                          (double)MAX(1, present->pod_seconds));

    fprintf(out, "On the rest, %s of requests are late instead of %s, for ", format_share(chosen->late).text,
            format_share(present->late).text);
    if (change == 0)
        fputs("the same pod-seconds.\n", out);
    else
        fprintf(out, "%.0f%% %s pod-seconds.\n", fabs(change), change > 0 ? "more" : "fewer");
}

static void print_verdict(FILE *out, const struct tuning *tuning)
{
    const struct proposal *chosen = tuning->chosen;

    if (!chosen->outcomes[FIRST_PART].meets_goal)
        fprintf(out,
                "\nNo settings meet the goal. The closest leave %s of the first part's requests late.\n%s\n",
                format_share(chosen->outcomes[FIRST_PART].late).text, buf_text(&tuning->obstacle));
    else if (!chosen->outcomes[REST].meets_goal)
        fputs("\nThe chosen settings meet the goal on the first part, but miss it on the rest: the two "
              "differ.\n"
              "Take safer settings, or a longer trace.\n",
              out);
    else
        fputs("\nThe chosen settings meet the goal on both parts.\n", out);
    if (chosen->changes.count > 0)
        print_comparison(out, &chosen->outcomes[REST], &tuning->proposals[0].outcomes[REST]);
    fputs(buf_text(&tuning->notes), out);
}

static void print_annotations(FILE *out, const struct assignments *changes)
{
    struct buf yaml = {0};

    assignments_put_yaml(&yaml, changes, "        ");
    if (changes->count > 0)
        fprintf(out, "\nAdd these under spec.template.metadata.annotations:\n\n%s", buf_text(&yaml));
    else
        fputs("\nKeep the present settings.\n", out);
    buf_free(&yaml);
}

void tuning_print_text(FILE *out, const struct trace *trace, const struct tuning *tuning)
{
    fprintf(out, "%s\n", buf_text(&trace->description));
    print_premises(out, tuning);
    print_table(out, tuning);
    for (size_t i = 1; i < tuning->count; i++)
        print_changes(out, &tuning->proposals[i]);
    print_verdict(out, tuning);
    print_annotations(out, &tuning->chosen->changes);
}

static void add_outcome(cJSON *json, const struct outcome *outcome)
{
    json_add_integer(json, "podSeconds", outcome->pod_seconds);
    json_add_integer(json, "podsStarted", outcome->starts);
    cJSON_AddNumberToObject(json, "late", outcome->late);
    cJSON_AddBoolToObject(json, "meetsGoal", outcome->meets_goal);
    waits_add_json(json, &outcome->waits);
}

static const char *const PART_KEYS[PART_COUNT] = {[FIRST_PART] = "firstPart", [REST] = "rest"};

static cJSON *proposal_json(const struct proposal *proposal)
{
    cJSON *json = cJSON_CreateObject();

    cJSON_AddStringToObject(json, "label", proposal->name);
    assignments_add_json(json, &proposal->changes);
    for (enum trace_part part = 0; part < PART_COUNT; part++)
        add_outcome(cJSON_AddObjectToObject(json, PART_KEYS[part]), &proposal->outcomes[part]);
    return json;
}

static void add_notes(cJSON *json, const struct buf *lines)
{
    cJSON *notes = cJSON_AddArrayToObject(json, "notes");
    char *text = xstrdup(buf_text(lines));

    for (char *rest = text; rest && *rest;)
        cJSON_AddItemToArray(notes, cJSON_CreateString(strsep(&rest, "\n")));
    free(text);
}

void tuning_print_json(FILE *out, const struct trace *trace, const struct tuning *tuning)
{
    cJSON *json = cJSON_CreateObject();

    cJSON_AddStringToObject(json, "trace", buf_text(&trace->description));
    cJSON_AddStringToObject(json, "goal", wait_goal_format(tuning->goal).text);
    cJSON_AddBoolToObject(json, "found", tuning->chosen->outcomes[FIRST_PART].meets_goal);
    if (tuning->obstacle.length > 0)
        cJSON_AddStringToObject(json, "obstacle", buf_text(&tuning->obstacle));
    assignments_add_json(json, &tuning->chosen->changes);
    add_notes(json, &tuning->notes);
    json_add_integer(json, "trials", (int64_t)tuning->trial_count);
    for (enum trace_part part = 0; part < PART_COUNT; part++) {
        cJSON *size = cJSON_AddObjectToObject(json, PART_KEYS[part]);

        json_add_integer(size, "seconds", (int64_t)tuning->parts[part].seconds);
        json_add_integer(size, "requests", (int64_t)tuning->parts[part].requests);
    }

    cJSON *runs = cJSON_AddArrayToObject(json, "runs");

    for (size_t i = 0; i < tuning->count; i++)
        cJSON_AddItemToArray(runs, proposal_json(&tuning->proposals[i]));

    json_finish_line(out, json);
}

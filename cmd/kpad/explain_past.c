#include "explain_past.h"

#include <stdio.h>

#include "base/text_file.h"
#include "base/times.h"
#include "explain_members.h"
#include "explain_merge.h"

/* Each way to zero passes several rules for a moment. They would be listed with 0.000 pod-hours. */
#define LEAST_SHOWN 0.0005

/* Of the column that holds NAMESPACE/NAME. */
static int key_width(const cJSON *revisions)
{
    size_t width = strlen("REVISION");
    const cJSON *revision;

    cJSON_ArrayForEach (revision, revisions)
        width = MAX(width, strlen(text(revision, "namespace")) + 1 + strlen(text(revision, "name")));
    return (int)width;
}

/* The caller frees it. */
static char *key_of_revision(const cJSON *revision)
{
    return xasprintf("%s/%s", text(revision, "namespace"), text(revision, "name"));
}

/* The entries of all revisions in the order of time, each with its "key". The caller owns them. */
static cJSON *timeline_of(const cJSON *revisions)
{
    cJSON *timeline = cJSON_CreateArray();
    const cJSON *revision, *entry;

    cJSON_ArrayForEach (revision, revisions) {
        char *key = key_of_revision(revision);

        cJSON_ArrayForEach (entry, JSON_AT(revision, "history")) {
            cJSON *copy = cJSON_Duplicate(entry, true);

            cJSON_AddStringToObject(copy, "key", key);
            cJSON_AddItemToArray(timeline, copy);
        }
        free(key);
    }
    json_sort(timeline, compare_times);
    return timeline;
}

static void print_entry(const cJSON *entry, int width)
{
    msec at = 0;

    parse_timestamp(text(entry, "time"), &at);
    printf("%-20s  %-*s  ", format_timestamp(at).text, width, text(entry, "key"));
    if (JSON_AT(entry, "to"))
        printf("from %d to %d: ", json_int32(JSON_AT(entry, "from"), 0), json_int32(JSON_AT(entry, "to"), 0));
    else
        printf("%s: ", text(entry, "event"));
    print_line(stdout, "%s", text(entry, "reason"));
}

void explain_print_history(const cJSON *answer)
{
    const cJSON *revisions = JSON_AT(answer, "revisions"), *entry;
    cJSON *timeline = timeline_of(revisions);
    int width = key_width(revisions);

    if (timeline->child)
        printf("%-20s  %-*s  %s\n", "TIME", width, "REVISION",
               JSON_AT(answer, "verdict") ? "CHANGE THAT THIS DRY RUN WOULD HAVE MADE" : "CHANGE");
    else
        printf("No change is on record. kpad has been running since %s.\n", text(answer, "since"));
    cJSON_ArrayForEach (entry, timeline)
        print_entry(entry, width);
    cJSON_Delete(timeline);
}

/* The first columns of a row. GPUs get one only where some were wasted. */
static void print_hours(const char *name, int width, const cJSON *json, bool gpus)
{
    printf("%-*s  %9.3f", width, name, number(json, "podHours"));
    if (gpus)
        printf("  %9.3f", number(json, "gpuHours"));
}

static void print_wasteful(const cJSON *revision, int width, bool gpus)
{
    char *key = key_of_revision(revision);
    const cJSON *rule;
    const char *separator = "";
    int32_t pods = 0;

    cJSON_ArrayForEach (rule, JSON_AT(revision, "waste"))
        pods += json_int32(JSON_AT(rule, "podsNow"), 0);
    print_hours(key, width, revision, gpus);
    printf("  %8d  ", pods);
    cJSON_ArrayForEach (rule, JSON_AT(revision, "waste")) {
        if (*separator && number(rule, "podHours") < LEAST_SHOWN &&
            json_int32(JSON_AT(rule, "podsNow"), 0) == 0)
            continue;
        printf("%s%s %.3f", separator, text(rule, "rule"), number(rule, "podHours"));
        separator = ", ";
    }
    puts(*separator ? "" : "-");
    free(key);
}

void explain_print_waste(const cJSON *answer)
{
    const cJSON *revisions = JSON_AT(answer, "revisions"), *namespaces = JSON_AT(answer, "namespaces"), *each;
    int width = MAX(key_width(revisions), (int)strlen("NAMESPACE"));
    double pod_hours = 0, gpu_hours = 0;

    cJSON_ArrayForEach (each, namespaces) {
        pod_hours += number(each, "podHours");
        gpu_hours += number(each, "gpuHours");
    }

    const char *hours = gpu_hours > 0 ? "POD-HOURS  GPU-HOURS" : "POD-HOURS";

    printf("%-*s  %s  PODS NOW  KEPT BY\n", width, "REVISION", hours);
    cJSON_ArrayForEach (each, revisions)
        print_wasteful(each, width, gpu_hours > 0);
    if (cJSON_GetArraySize(namespaces) > 1) {
        printf("\n%-*s  %s\n", width, "NAMESPACE", hours);
        cJSON_ArrayForEach (each, namespaces) {
            print_hours(text(each, "namespace"), width, each, gpu_hours > 0);
            putchar('\n');
        }
    }
    printf("\n%.3f pod-hours", pod_hours);
    if (gpu_hours > 0)
        printf(", with %.3f GPU-hours,", gpu_hours);
    printf(" were not needed by the load since %s.\n", text(answer, "since"));
}

void explain_print_verdict(const cJSON *answer)
{
    const cJSON *verdict = JSON_AT(answer, "verdict"), *difference;

    printf("%s.\n", text(verdict, "summary"));
    cJSON_ArrayForEach (difference, JSON_AT(verdict, "differences")) {
        printf("  %s\n    for example ", text(difference, "summary"));
        print_line(stdout, "%s", text(difference, "example"));
    }
    if (JSON_AT(verdict, "setApart"))
        printf("%s.\n", text(JSON_AT(verdict, "setApart"), "summary"));
}

#include "explain_merge.h"

#include <utlist.h>

#include "explain_members.h"

/* cJSON links the members of an array as utlist does: the first one's `prev` is the last. */
void json_sort(cJSON *array, int (*compare)(const cJSON *a, const cJSON *b))
{
    if (array)
        DL_SORT(array->child, compare);
}

static int compare_texts(const cJSON *a, const cJSON *b, const char *key)
{
    return strcmp(text(a, key), text(b, key));
}

int compare_times(const cJSON *a, const cJSON *b)
{
    return compare_texts(a, b, "time");
}

static int compare_rules(const cJSON *a, const cJSON *b)
{
    return compare_texts(a, b, "rule");
}

static int compare_names(const cJSON *a, const cJSON *b)
{
    int order = compare_texts(a, b, "namespace");

    return order ? order : compare_texts(a, b, "name");
}

static int owned_first(const cJSON *a, const cJSON *b)
{
    return flag(b, "owned") - flag(a, "owned");
}

static int most_pod_hours_first(const cJSON *a, const cJSON *b)
{
    return (number(a, "podHours") < number(b, "podHours")) - (number(a, "podHours") > number(b, "podHours"));
}

static void move_members(cJSON *to, cJSON *from, const char *key)
{
    cJSON *target = cJSON_GetObjectItem(to, key), *source = cJSON_GetObjectItem(from, key);

    while (target && source && source->child)
        cJSON_AddItemToArray(target, cJSON_DetachItemViaPointer(source, source->child));
}

/* Sorts an array, and folds each run of equal members into its first. */
static void fold(cJSON *array, int (*compare)(const cJSON *a, const cJSON *b),
                 void (*add)(cJSON *to, cJSON *from))
{
    cJSON *each;

    json_sort(array, compare);
    cJSON_ArrayForEach (each, array) {
        while (each->next && compare(each, each->next) == 0) {
            add(each, each->next);
            cJSON_Delete(cJSON_DetachItemViaPointer(array, each->next));
        }
    }
}

static void add_revision(cJSON *to, cJSON *from)
{
    move_members(to, from, "history");
    move_members(to, from, "waste");
}

static void add_number(cJSON *to, const cJSON *from, const char *key)
{
    cJSON_ReplaceItemInObject(to, key, cJSON_CreateNumber(number(to, key) + number(from, key)));
}

static void add_waste(cJSON *to, cJSON *from)
{
    add_number(to, from, "podHours");
    add_number(to, from, "podsNow");
}

static void settle_waste(cJSON *revision, cJSON *waste)
{
    const cJSON *rule;
    double total = 0;

    fold(waste, compare_rules, add_waste);
    json_sort(waste, most_pod_hours_first);
    cJSON_ArrayForEach (rule, waste)
        total += number(rule, "podHours");
    cJSON_AddNumberToObject(revision, "podHours", total);
    cJSON_AddNumberToObject(revision, "gpuHours", total * number(revision, "gpusPerPod"));
}

/* The revisions are in the order of their names. */
static void sum_by_namespace(cJSON *namespaces, const cJSON *revisions)
{
    const cJSON *revision;
    cJSON *sum = NULL;

    cJSON_ArrayForEach (revision, revisions) {
        if (!sum || compare_texts(sum, revision, "namespace") != 0) {
            cJSON_AddItemToArray(namespaces, sum = cJSON_CreateObject());
            cJSON_AddStringToObject(sum, "namespace", text(revision, "namespace"));
            cJSON_AddNumberToObject(sum, "podHours", 0);
            cJSON_AddNumberToObject(sum, "gpuHours", 0);
        }
        add_number(sum, revision, "podHours");
        add_number(sum, revision, "gpuHours");
    }
    json_sort(namespaces, most_pod_hours_first);
}

void answer_absorb(cJSON *answer, cJSON *other)
{
    move_members(answer, other, "revisions");
    if (compare_texts(other, answer, "since") < 0)
        cJSON_ReplaceItemInObject(answer, "since", cJSON_CreateString(text(other, "since")));
    cJSON_Delete(other);
}

void answer_settle(cJSON *answer)
{
    cJSON *revisions = cJSON_GetObjectItem(answer, "revisions"), *revision;

    json_sort(revisions, owned_first);
    fold(revisions, compare_names, add_revision);
    cJSON_ArrayForEach (revision, revisions) {
        cJSON *waste = cJSON_GetObjectItem(revision, "waste");

        json_sort(cJSON_GetObjectItem(revision, "history"), compare_times);
        if (waste)
            settle_waste(revision, waste);
    }
    if (JSON_AT(cJSON_GetArrayItem(revisions, 0), "waste"))
        sum_by_namespace(cJSON_AddArrayToObject(answer, "namespaces"), revisions);
    json_sort(revisions, most_pod_hours_first);
}

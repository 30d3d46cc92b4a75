#include "knative/conditions.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/mem.h"
#include "knative/words.h"

static const char *const TRUTHS[] = {
    [TRUTH_UNKNOWN] = "Unknown", [TRUTH_TRUE] = "True", [TRUTH_FALSE] = "False"};
_Static_assert(COUNT_OF(TRUTHS) == TRUTH_FALSE + 1, "each truth has a spelling");

static struct condition decode_one(struct arena *arena, const cJSON *json, struct instant now)
{
    const char *status = json_text(JSON_AT(json, "status"));
    struct condition condition = {
        .type = keep_text(arena, JSON_AT(json, "type")),
        .reason = keep_text(arena, JSON_AT(json, "reason")),
        .message = keep_text(arena, JSON_AT(json, "message")),
        .severity = keep_text(arena, JSON_AT(json, "severity")),
        .status = streq(status, "True")    ? TRUTH_TRUE
                  : streq(status, "False") ? TRUTH_FALSE
                                           : TRUTH_UNKNOWN,
        .since = now.mono,
    };

    if (parse_timestamp(json_text(JSON_AT(json, "lastTransitionTime")), &condition.transition))
        condition.since = mono_of_stamp(now, condition.transition);
    else
        condition.transition = LONG_AGO;
    return condition;
}

struct conditions conditions_decode(struct arena *arena, const cJSON *array, struct instant now)
{
    struct conditions conditions = {0};
    const cJSON *item;

    if (!cJSON_IsArray(array) || !array->child)
        return conditions;
    conditions.items = arena_alloc(arena, (size_t)cJSON_GetArraySize(array), sizeof *conditions.items);
    cJSON_ArrayForEach (item, array)
        conditions.items[conditions.count++] = decode_one(arena, item, now);
    return conditions;
}

void conditions_inherit(struct conditions conditions, struct conditions before)
{
    for (size_t i = 0; i < conditions.count; i++) {
        struct condition *condition = &conditions.items[i];
        const struct condition *old = conditions_find(before, condition->type);

        if (condition_same(condition, old) && condition->transition == old->transition)
            condition->since = old->since;
    }
}

const struct condition *conditions_find(struct conditions conditions, const char *type)
{
    for (size_t i = 0; i < conditions.count; i++)
        if (streq(conditions.items[i].type, type))
            return &conditions.items[i];
    return NULL;
}

bool conditions_true(struct conditions conditions, const char *type)
{
    const struct condition *condition = conditions_find(conditions, type);

    return condition && condition->status == TRUTH_TRUE;
}

static bool same_text(const char *a, const char *b)
{
    return streq(a ? a : "", b ? b : "");
}

bool condition_same(const struct condition *a, const struct condition *b)
{
    if (!a || !b)
        return a == b;
    return a->status == b->status && same_text(a->reason, b->reason) && same_text(a->message, b->message) &&
           same_text(a->severity, b->severity);
}

bool condition_is_own(const char *type)
{
    return streq(type, CONDITION_ACTIVATION_HEALTHY) || streq(type, CONDITION_PODS_SCRAPABLE) ||
           streq(type, CONDITION_PODS_AVAILABLE) || streq(type, CONDITION_SCALING_LIMITED) ||
           streq(type, CONDITION_SIGNALS_AVAILABLE) || streq(type, CONDITION_SCALE_PINNED) ||
           streq(type, CONDITION_WAIT_GOAL_MET) || streq(type, CONDITION_STANDBY_READY);
}

const struct condition *notice_write(struct notice *notice, enum truth status, const char *severity,
                                     const char *reason, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    vsnprintf(notice->message, sizeof notice->message, format, args);
    va_end(args);
    notice->condition = (struct condition){
        .status = status, .severity = severity, .reason = reason, .message = notice->message};
    return &notice->condition;
}

static bool edit_changes(struct conditions stored, const struct condition_edit *edit)
{
    return edit->restamp || !condition_same(conditions_find(stored, edit->type), edit->value);
}

bool conditions_differ(struct conditions stored, const struct condition_edit *edits, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (edit_changes(stored, &edits[i]))
            return true;
    return false;
}

static void add_unless_empty(cJSON *object, const char *key, const char *text)
{
    if (text && *text)
        cJSON_AddStringToObject(object, key, text);
}

static cJSON *encode_one(const struct condition *condition)
{
    cJSON *json = cJSON_CreateObject();

    cJSON_AddStringToObject(json, "type", condition->type);
    cJSON_AddStringToObject(json, "status", TRUTHS[condition->status]);
    add_unless_empty(json, "severity", condition->severity);
    add_unless_empty(json, "reason", condition->reason);
    add_unless_empty(json, "message", condition->message);
    if (condition->transition != LONG_AGO)
        cJSON_AddStringToObject(json, "lastTransitionTime", format_timestamp(condition->transition).text);
    return json;
}

static int by_type(const void *a, const void *b)
{
    const struct condition *first = a, *second = b;

    return strcmp(first->type, second->type);
}

cJSON *conditions_encode(struct conditions stored, const struct condition_edit *edits, size_t count,
                         msec wall)
{
    struct condition *list = xcalloc(stored.count + count, sizeof *list);
    size_t length = 0;

    for (size_t i = 0; i < stored.count; i++) {
        bool edited = false;

        for (size_t e = 0; e < count && !edited; e++)
            edited = streq(edits[e].type, stored.items[i].type) && edit_changes(stored, &edits[e]);
        if (!edited)
            list[length++] = stored.items[i];
    }
    for (size_t e = 0; e < count; e++) {
        if (!edits[e].value || !edit_changes(stored, &edits[e]))
            continue;
        list[length] = *edits[e].value;
        list[length].type = edits[e].type;
        list[length++].transition = wall;
    }
    qsort(list, length, sizeof *list, by_type);

    cJSON *array = cJSON_CreateArray();

    for (size_t i = 0; i < length; i++)
        cJSON_AddItemToArray(array, encode_one(&list[i]));
    free(list);
    return array;
}

#include "summary/summary.h"

#include "base/buf.h"
#include "base/parse.h"
#include "knative/objects.h"

#define VERSION 1
/* How far the clock of the writer's node may be ahead of the reader's. */
#define CLOCK_SKEW (5 * SECOND)

static const char *const MEMORY_NAMES[MEMORY_COUNT] = {
    [MEMORY_DELAY] = "scaleDownDelay",     [MEMORY_LAST_POD] = "lastPod",
    [MEMORY_STEP] = "scaleDownStep",       [MEMORY_EARLIER_LOAD] = "earlierLoad",
    [MEMORY_UNKNOWN_LOAD] = "unknownLoad",
};

static msec up_to_a_second(msec time)
{
    return (time + SECOND - 1) / SECOND * SECOND;
}

static void put_memory(struct buf *out, const struct past *past, enum memory memory, const struct view *view)
{
    msec period = up_to_a_second(memory_period(memory, view));

    buf_printf(out, ",\"%s\":{\"period\":\"%s\",\"holds\":[", MEMORY_NAMES[memory],
               format_duration(period).text);
    for (size_t i = 0; i < past->of[memory].count; i++) {
        struct mark mark = past->of[memory].marks[i];
        msec began = up_to_a_second(wall_at(view->now, mark.at) - CLOCK_JITTER / 2);

        buf_printf(out, "%s[%d,\"%s\"]", i > 0 ? "," : "", mark.pods, format_timestamp(began + period).text);
    }
    buf_puts(out, "]}");
}

char *summary_write(const struct past *past, const char *learned, const char *uid, const struct view *view)
{
    struct buf out = {0};

    buf_printf(&out, "{\"version\":%d,\"uid\":", VERSION);
    buf_put_json(&out, uid);
    buf_printf(&out, ",\"written\":\"%s\",\"replicas\":%d,\"load\":%d", format_timestamp(view->now.wall).text,
               past->replicas, past->load);
    for (enum memory memory = 0; memory < MEMORY_COUNT; memory++)
        if (past->of[memory].count > 0)
            put_memory(&out, past, memory, view);
    if (learned)
        buf_printf(&out, ",\"waitGoal\":%s", learned);
    buf_puts(&out, "}");
    return buf_take(&out);
}

static bool read_count(const cJSON *json, int32_t *count)
{
    *count = json_int32(json, UNSTATED);
    return *count >= 0 && *count == json->valuedouble;
}

static bool read_time(const cJSON *json, struct instant now, msec *mono)
{
    msec wall;

    if (!parse_timestamp(json_text(json), &wall))
        return false;
    *mono = mono_at(now, wall);
    return true;
}

/* A hold is read as the moment from which it counts. So the settings of the present say when it ends, and it
 * can never last longer than they allow. */
static bool read_memory(struct summary *summary, enum memory memory, const cJSON *json, struct instant now)
{
    const cJSON *holds = JSON_AT(json, "holds"), *hold;
    struct mark *marks = summary->past.of[memory].marks;
    size_t count = 0;
    int64_t period_ns;

    if (!parse_duration(json_text(JSON_AT(json, "period")), &period_ns) || period_ns < 0 ||
        !cJSON_IsArray(holds) || cJSON_GetArraySize(holds) > PAST_MARKS)
        return false;
    cJSON_ArrayForEach (hold, holds) {
        struct mark mark;

        if (!cJSON_IsArray(hold) || cJSON_GetArraySize(hold) != 2 || !read_count(hold->child, &mark.pods) ||
            !read_time(hold->child->next, now, &mark.at))
            return false;
        mark.at = MIN(mark.at - period_ns / NANOSECONDS_PER_MSEC, summary->written + CLOCK_SKEW);
        if (count > 0 && (mark.pods >= marks[count - 1].pods || mark.at < marks[count - 1].at))
            return false;
        marks[count++] = mark;
    }
    summary->past.of[memory].count = count;
    return true;
}

static bool read_json(struct summary *summary, const cJSON *json, const char *uid, struct instant now,
                      struct err *err)
{
    const cJSON *learned = JSON_AT(json, "waitGoal");
    int32_t version;

    if (!read_count(JSON_AT(json, "version"), &version))
        return err_set(err, "it names no version");
    if (version != VERSION)
        return err_set(err, "it has version %d, and this release reads version %d", version, VERSION);
    if (!streq(json_text(JSON_AT(json, "uid")), uid))
        return err_set(err, "it is about a PodAutoscaler with another UID");
    if (!read_time(JSON_AT(json, "written"), now, &summary->written))
        return err_set(err, "\"written\" is not a time");
    if (summary->written > now.mono + CLOCK_SKEW)
        return err_set(err, "it is dated in the future");
    if (!read_count(JSON_AT(json, "replicas"), &summary->past.replicas) ||
        !read_count(JSON_AT(json, "load"), &summary->past.load))
        return err_set(err, "\"replicas\" or \"load\" is not a count");
    for (enum memory memory = 0; memory < MEMORY_COUNT; memory++) {
        const cJSON *part = JSON_AT(json, MEMORY_NAMES[memory]);

        if (part && !read_memory(summary, memory, part, now))
            return err_set(err, "\"%s\" is damaged", MEMORY_NAMES[memory]);
    }
    summary->learned = learned ? cJSON_PrintUnformatted(learned) : NULL;
    return true;
}

bool summary_read(struct summary *summary, const char *text, const char *uid, struct instant now,
                  struct err *err)
{
    cJSON *json = json_parse(text, strlen(text), err);

    *summary = (struct summary){0};

    bool valid = json && read_json(summary, json, uid, now, err);

    cJSON_Delete(json);
    return valid;
}

void summary_free(struct summary *summary)
{
    cJSON_free(summary->learned);
    summary->learned = NULL;
}

#include "trace/prometheus.h"

#include "base/json.h"
#include "trace/cells.h"

/* As PromQL writes it: name{label="value",...} */
static void put_name(struct buf *name, const cJSON *metric)
{
    const char *separator = "";
    const cJSON *label;

    buf_printf(name, "%s{", json_text(JSON_AT(metric, "__name__")));
    cJSON_ArrayForEach (label, metric) {
        if (label->string && !streq(label->string, "__name__")) {
            buf_printf(name, "%s%s=\"%s\"", separator, label->string, json_text(label));
            separator = ",";
        }
    }
    buf_puts(name, "}");
}

static bool read_sample(struct recording *recording, struct trace_series *series, const cJSON *sample,
                        struct err *err)
{
    const cJSON *time = cJSON_GetArrayItem(sample, 0), *value = cJSON_GetArrayItem(sample, 1);
    double load;

    if (!cJSON_IsNumber(time) || time->valuedouble < 0 || time->valuedouble >= TIME_LIMIT ||
        !cJSON_IsString(value))
        return err_set(err,
                       "a sample is not a pair of Unix seconds and a text, such as [1767225600, \"30\"]");
    recording_add_row(recording, time->valuedouble);
    if (cell_is_missing(value->valuestring))
        return true;
    if (!cell_load(value->valuestring, (struct notation){&recording->options, ','}, &load))
        return err_set(err, "the value \"%.60s\" at %.0f is not a number from 0 to a billion",
                       value->valuestring, time->valuedouble);
    points_add(&series->points, time->valuedouble, load);
    return true;
}

static bool read_series(struct recording *recording, const cJSON *result, struct err *err)
{
    const char *metric = json_text(JSON_AT(result, "metric", "__name__"));
    const cJSON *sample;
    struct buf name = {0};

    put_name(&name, JSON_AT(result, "metric"));

    struct trace_series *series = recording_find_series(recording, buf_text(&name));

    if (!series)
        series =
            recording_add_series(recording, buf_text(&name), buf_text(&name), metric, title_signal(metric));
    buf_free(&name);
    cJSON_ArrayForEach (sample, JSON_AT(result, "values"))
        if (!read_sample(recording, series, sample, err))
            return err_prefix(err, "series %.100s", series->name);
    return true;
}

static bool read_answer(struct recording *recording, const cJSON *answer, struct err *err)
{
    const char *type = json_text(JSON_AT(answer, "data", "resultType"));
    const cJSON *item;

    if (streq(json_text(JSON_AT(answer, "status")), "error"))
        return err_set(err, "Prometheus answered with an error: %.300s", json_text(JSON_AT(answer, "error")));
    if (!*type)
        return err_set(err, "this JSON has no data.resultType, so it is no answer of Prometheus's "
                            "query_range; other traces must be CSV or JSON lines");
    if (!streq(type, "matrix"))
        return err_set(
            err, "the result is a %.20s, of one moment only; ask /api/v1/query_range, not /api/v1/query",
            type);
    if (recording->options.kind == KIND_REQUESTS)
        return err_set(err, "--kind requests: Prometheus's answer has samples, of concurrency or of rps");
    if (recording->options.value_column_count > 0)
        return err_set(err, "--value-column: Prometheus's answer has no columns; choose with --series");
    cJSON_ArrayForEach (item, JSON_AT(answer, "warnings"))
        recording_warn(recording, "Prometheus warned: %.300s", json_text(item));
    cJSON_ArrayForEach (item, JSON_AT(answer, "data", "result"))
        if (!read_series(recording, item, err))
            return false;
    return recording->rows > 0 ||
           err_set(err, "the query found no samples; check its labels and its range of time");
}

bool prometheus_read(struct recording *recording, const char *text, struct err *err)
{
    cJSON *answer = json_parse(text, strlen(text), err);

    if (!answer)
        return err_prefix(err, "a trace is CSV, JSON lines, or one answer of Prometheus's query_range");

    bool ok = read_answer(recording, answer, err);

    cJSON_Delete(answer);
    recording->options.time_unit = 1;
    buf_puts(&recording->source, "Prometheus's answer");
    return ok;
}

#include "base/json.h"

#include <inttypes.h>
#include <math.h>

cJSON *json_parse(const char *text, size_t length, struct err *err)
{
    const char *end = text;
    cJSON *json = cJSON_ParseWithLengthOpts(text, length, &end, false);
    while (json && end < text + length && *end && strchr(" \t\r\n", *end))
        end++;
    if (json && end == text + length)
        return json;
    cJSON_Delete(json);
    err_set(err, "not JSON at byte %zu", (size_t)(end - text));
    return NULL;
}

const cJSON *json_at(const cJSON *json, const char *const *path)
{
    for (; *path && json; path++)
        json = cJSON_IsObject(json) ? cJSON_GetObjectItemCaseSensitive(json, *path) : NULL;
    return cJSON_IsNull(json) ? NULL : json;
}

const char *json_text(const cJSON *json)
{
    return cJSON_IsString(json) ? json->valuestring : "";
}

int64_t json_integer(const cJSON *json, int64_t absent)
{
    return cJSON_IsNumber(json) && fabs(json->valuedouble) < 0x1p62 ? (int64_t)json->valuedouble : absent;
}

int32_t json_int32(const cJSON *json, int32_t absent)
{
    int64_t value = json_integer(json, absent);
    return (int32_t)MAX(INT32_MIN, MIN(value, INT32_MAX));
}

void json_add_integer(cJSON *object, const char *key, int64_t value)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRId64, value);
    cJSON_AddRawToObject(object, key, digits);
}

void json_add_format(cJSON *object, const char *key, const char *format, ...)
{
    char *text = FORMATTED(format);

    cJSON_AddStringToObject(object, key, text);
    free(text);
}

char *json_finish(cJSON *json)
{
    char *text = cJSON_PrintUnformatted(json);
    cJSON_Delete(json);
    if (!text)
        abort();
    return text;
}

void json_finish_into(struct buf *out, cJSON *json)
{
    char *text = json_finish(json);

    buf_puts(out, text);
    free(text);
}

void json_finish_line(FILE *out, cJSON *json)
{
    char *text = json_finish(json);

    fprintf(out, "%s\n", text);
    free(text);
}

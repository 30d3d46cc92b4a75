#include "sim/waits.h"

#include <stdio.h>

static int longest_first(const void *a, const void *b)
{
    msec first = *(const msec *)a, second = *(const msec *)b;

    return (first < second) - (first > second);
}

struct waits waits_summarize(const msec *each, size_t count)
{
    msec *sorted = xcalloc(count + 1, sizeof *sorted);
    size_t waited = 0;

    /* Most requests do not wait, and their zeros are in place already. */
    for (size_t i = 0; i < count; i++)
        if (each[i] > 0)
            sorted[waited++] = each[i];
    qsort(sorted, waited, sizeof *sorted, longest_first);

    struct waits waits = {
        .p50 = sorted[count / 2],
        .p99 = sorted[count / 100],
        .longest = sorted[0],
        .over_one_second = waits_share_over(each, count, SECOND),
    };

    free(sorted);
    return waits;
}

double waits_share_over(const msec *each, size_t count, msec limit)
{
    size_t over = 0;

    for (size_t i = 0; i < count; i++)
        over += each[i] > limit;
    return over > 0 ? (double)over / (double)count : 0;
}

void waits_add_json(cJSON *object, const struct waits *waits)
{
    cJSON *json = cJSON_AddObjectToObject(object, "waits");

    cJSON_AddNumberToObject(json, "p50", in_seconds(waits->p50));
    cJSON_AddNumberToObject(json, "p99", in_seconds(waits->p99));
    cJSON_AddNumberToObject(json, "longest", in_seconds(waits->longest));
    cJSON_AddNumberToObject(json, "overOneSecond", waits->over_one_second);
}

struct time_text format_wait(msec wait)
{
    struct time_text result;

    if (wait < SECOND)
        return format_duration(wait);
    snprintf(result.text, sizeof result.text, "%.*fs", wait < 10 * SECOND ? 2 : 1, in_seconds(wait));
    return result;
}

struct time_text format_share(double share)
{
    struct time_text result = {"<0.01%"};
    double percent = 100 * share;

    if (percent == 0 || percent >= 0.01)
        snprintf(result.text, sizeof result.text, "%.*f%%", percent == 0 ? 0 : percent < 10 ? 2 : 1, percent);
    return result;
}

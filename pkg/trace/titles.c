#include "trace/titles.h"

#include <ctype.h>
#include <fnmatch.h>

const char *const TRACE_SIGNAL_NAMES[TRACE_SIGNAL_COUNT] = {
    [SIGNAL_UNNAMED] = "load",
    [SIGNAL_OF_CONCURRENCY] = "concurrency",
    [SIGNAL_OF_RPS] = "rps",
    [SIGNAL_OF_READY_PODS] = "ready_pods",
};

/* "Ready Pods" as "_ready_pods_", so that words can be looked for between underscores. */
struct words {
    char text[512];
};

static struct words words_of(const char *title)
{
    struct words words = {"_"};
    size_t length = 1;

    for (; *title && length + 2 < sizeof words.text; title++)
        if (isalnum((unsigned char)*title))
            words.text[length++] = (char)tolower((unsigned char)*title);
        else if (words.text[length - 1] != '_')
            words.text[length++] = '_';
    if (words.text[length - 1] != '_')
        words.text[length] = '_';
    return words;
}

enum anchor { ANYWHERE = 0, AT_START = 1, AT_END = 2 };

/* Returns the underscore before the first of `names` that is found, or NULL. */
static const char *find(const char *words, const char *names, unsigned anchors)
{
    for (size_t length; *names; names += length + (names[length] == '|')) {
        length = strcspn(names, "|");
        for (const char *at = words; at; at = anchors & AT_START ? NULL : strchr(at + 1, '_'))
            if (strncmp(at + 1, names, length) == 0 && at[length + 1] == '_' &&
                !(anchors & AT_END && at[length + 2]))
                return at;
    }
    return NULL;
}

bool title_is(const char *title, const char *names)
{
    return find(words_of(title).text, names, AT_START | AT_END) != NULL;
}

bool title_has(const char *title, const char *names)
{
    return find(words_of(title).text, names, ANYWHERE) != NULL;
}

bool title_ends_in(const char *title, const char *names)
{
    return find(words_of(title).text, names, AT_END) != NULL;
}

bool title_matches(const char *title, const char *pattern)
{
    return strcasecmp(title, pattern) == 0 || fnmatch(pattern, title, FNM_CASEFOLD) == 0;
}

double title_unit(const char *title)
{
    if (title_ends_in(title, "us|usec|micros|microseconds") || strstr(title, "µs"))
        return 1e6;
    if (title_ends_in(title, "ns|nanos|nanoseconds"))
        return 1e9;
    if (title_ends_in(title, "ms|msec|millis|milliseconds"))
        return 1e3;
    return title_ends_in(title, "s|sec|secs|seconds") ? 1 : 0;
}

bool title_is_with_unit(const char *title, const char *names)
{
    struct words words = words_of(title);

    if (title_unit(title) > 0) {
        *strrchr(words.text, '_') = '\0';
        *strrchr(words.text, '_') = '\0';
    }
    return title_is(words.text, names);
}

int title_time_score(const char *title)
{
    if (title_is(title, "time|timestamp"))
        return 3;
    if (title_is(title, "time_s|time_utc|datetime"))
        return 2;
    return title_is_with_unit(title,
                              "time|timestamp|time_stamp|timestamp_utc|date_time|arrival|arrival_time");
}

int title_signal_score(const char *title, enum trace_signal signal)
{
    if (title_is(title, signal == SIGNAL_OF_READY_PODS ? "ready_pods|readypods" : TRACE_SIGNAL_NAMES[signal]))
        return 2;
    return title_has(title, TRACE_SIGNAL_NAMES[signal]);
}

enum trace_signal title_signal(const char *title)
{
    for (enum trace_signal signal = SIGNAL_UNNAMED + 1; signal < TRACE_SIGNAL_COUNT; signal++)
        if (title_signal_score(title, signal) > 0)
            return signal;
    if (title_has(title, "concurrent|in_flight|inflight"))
        return SIGNAL_OF_CONCURRENCY;
    if (title_has(title, "qps|reqps|req_s|requests_s|requests_sec|requests_per_second") ||
        strstr(title, "rate("))
        return SIGNAL_OF_RPS;
    return SIGNAL_UNNAMED;
}

void title_put_measure(struct buf *out, const char *title)
{
    static const char *const ASPECTS[] = {
        "stable",
        "panic",
        "target",
        "limit",
        "desired",
        "max|maximum|peak",
        "min|minimum",
        "avg|average|mean",
        "median|p50",
        "p90",
        "p95",
        "p99",
        "total|sum|all|aggregated",
        "failed|errors",
    };
    const char *labels = strchr(title, '{');

    if (labels)
        buf_append(out, title, (size_t)(labels - title));
    for (size_t i = 0; !labels && i < COUNT_OF(ASPECTS); i++)
        if (title_has(title, ASPECTS[i]))
            buf_printf(out, " %s", ASPECTS[i]);
}

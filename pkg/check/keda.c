#include "check/keda.h"

#include <glib.h>

#include "settings/settings.h"
#include "settings/signals.h"

#define LONGEST_QUERY 1024

#define SERIES "([\\w:]+\\s*(?:\\{(?:\"[^\"]*\"|[^}\"])*\\})?)"
/* sum(SERIES) or sum(rate(SERIES[1m])), and the same with avg. */
#define QUERY \
    "^\\s*(sum|avg)\\s*\\(\\s*(?:i?rate\\s*\\(\\s*" SERIES "\\s*\\[\\w+\\]\\s*\\)|" SERIES ")\\s*\\)\\s*$"
/* Prometheus adds these labels to say which pod it has scraped, so the pod's own page lacks them. */
#define POD_LABEL "(?:namespace|pod|container|job|instance|service|(?:kubernetes|k8s|serving)_\\w+)"
#define POD_MATCHER "(?<=[{,])\\s*" POD_LABEL "\\s*=~?\\s*\"[^\"]*\"\\s*,?"

static const char *annotation(struct pairs annotations, const char *name, const char *fallback)
{
    char *key = xasprintf(AUTOSCALING_PREFIX "%s", name);
    const char *value = pairs_get(annotations, key);

    free(key);
    return value ? value : fallback;
}

/* KEDA divides the result of a query by the pods if its type is AverageValue, and takes it as it is if the
 * type is Value. Only a sum and a mean, respectively, then give a value for one pod. */
static void put_query(struct buf *out, const char *query, const char *type)
{
    /* A match splits into the text before it, the three groups as far as they took part, and the rest. */
    char **parts = g_regex_split_simple(QUERY, query, G_REGEX_RAW, 0);

    if (g_strv_length(parts) >= 4 && streq(parts[1], streq(type, "Value") ? "avg" : "sum")) {
        bool rate = *parts[2];
        char **kept = g_regex_split_simple(POD_MATCHER, parts[rate ? 2 : 3], G_REGEX_RAW, 0);
        char *series = g_strjoinv("", kept);

        if (!strstr(series, "{{"))
            buf_printf(out, "%s%s%s", rate ? "rate(" : "", series, rate ? ")" : "");
        g_free(series);
        g_strfreev(kept);
    }
    g_strfreev(parts);
}

/* With the defaults and the units of autoscaler-keda. Returns the unit of the target. */
static const char *put_metric(struct buf *out, struct pairs annotations, const char *metric)
{
    bool cpu = streq(metric, "cpu");
    const char *type = annotation(annotations, "metric-type", cpu ? "Utilization" : "AverageValue");
    const char *query = annotation(annotations, "prometheus-query", "");

    if (cpu || streq(metric, "memory")) {
        buf_puts(out, metric);
        return streq(type, "Utilization") ? "%" : cpu ? "" : "Mi";
    }
    if (*query && strlen(query) <= LONGEST_QUERY)
        put_query(out, query, type);
    return "";
}

static void put_signal(struct buf *out, struct pairs annotations)
{
    const char *metric = annotation(annotations, "metric", "cpu");
    const char *target = annotation(annotations, "target", streq(metric, "cpu") ? "70" : "");
    struct buf text = {0};
    struct err err;
    const char *unit = put_metric(&text, annotations, metric);

    buf_printf(&text, "=%s%s", target, unit);

    struct signal_list *list = signal_list_parse(buf_text(&text), &err);

    if (list && list->count == 1) {
        buf_printf(out, "  " AUTOSCALING_PREFIX "signals: '%s=%s%s'\n", list->items[0].name, target, unit);
        if (signal_is_on_page(&list->items[0]))
            buf_puts(out, "That metric must be on the pods' own metrics page.\n");
    } else {
        buf_printf(out, "  " AUTOSCALING_PREFIX "signals: 'NAME=TARGET'\n"
                        "Its metric has no translation. Choose one from the pods' own metrics page.\n");
    }
    signal_list_free(list);
    buf_free(&text);
}

void keda_put_way_over(struct buf *out, const char *class, struct pairs annotations)
{
    static const char *const UNTRANSLATED[] = {"extra-prometheus-triggers", "scaling-modifiers",
                                               "hpa-scale-up-rules",        "hpa-scale-down-rules",
                                               "scaled-object-override",    "scaled-object-auto-create"};

    if (!streq(class, HPA_CLASS))
        return;
    buf_puts(out, "To scale it with kpad, replace class, metric, target and any annotations for KEDA with:\n"
                  "  " AUTOSCALING_PREFIX "class: " KPA_CLASS "\n");
    put_signal(out, annotations);
    buf_puts(out, "It then scales to zero without requests, unless it has a min-scale.\n");
    for (size_t i = 0; i < COUNT_OF(UNTRANSLATED); i++)
        if (annotation(annotations, UNTRANSLATED[i], NULL))
            buf_printf(out, "This leaves out %s, which has no translation.\n", UNTRANSLATED[i]);
}

#include "settings/signal_findings.h"

#include <fnmatch.h>

#include "settings/findings.h"
#include "settings/signals.h"

/* From here on, a target looks more like a percentage than like cores, or a sum of fractions. */
#define LIKELY_PERCENTAGE 20

static bool is_gauge_like(const struct signal_spec *signal, const char *pattern)
{
    return signal->kind == SIGNAL_IS_GAUGE && fnmatch(pattern, signal->series.name, 0) == 0;
}

static void check_signal(const struct signal_spec *signal, const char *key, const struct findings *findings)
{
    bool large = !signal->of_request && signal->target >= LIKELY_PERCENTAGE;

    if (is_gauge_like(signal, "*_total"))
        findings_report(findings, FINDING_WARNING, key,
                        "%s: %.200s looks like a counter, which only grows; did you mean rate(%.200s)?", key,
                        signal->name, signal->name);
    if (large && signal->kind == SIGNAL_IS_CPU)
        findings_report(findings, FINDING_WARNING, key,
                        "%s: cpu=%g means that many cores; did you mean cpu=%g%%?", key, signal->target,
                        signal->target);
    if (large && is_gauge_like(signal, "vllm:*_perc"))
        findings_report(findings, FINDING_WARNING, key, "%s: %.200s runs from 0 to 1; did you mean %g?", key,
                        signal->name, signal->target / 100);
}

static void check_unused(enum setting setting, struct pairs annotations, const struct findings *findings)
{
    const char *key = setting_given(setting, ON_REVISION, annotations).key;

    if (key)
        findings_report(findings, FINDING_WARNING, key,
                        "%s has no effect, because " AUTOSCALING_PREFIX
                        "signals names no metric of the application",
                        key);
}

void signals_check(struct pairs annotations, const struct findings *findings)
{
    struct pair given = setting_given(SET_SIGNALS, ON_REVISION, annotations);
    struct err err;
    struct signal_list *list = signal_list_parse(given.value ? given.value : "", &err);
    bool reads_page = false;

    if (!list)
        return;
    for (size_t i = 0; i < list->count; i++) {
        check_signal(&list->items[i], given.key, findings);
        reads_page |= signal_is_on_page(&list->items[i]);
    }
    if (!reads_page) {
        check_unused(SET_SIGNALS_PORT, annotations, findings);
        check_unused(SET_SIGNALS_PATH, annotations, findings);
    }
    signal_list_free(list);
}

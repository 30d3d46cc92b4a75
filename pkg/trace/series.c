#include "trace/series.h"

size_t series_count(const struct recording *recording, enum trace_signal signal)
{
    size_t count = 0;

    for (const struct trace_series *series = recording->series; series; series = series->hh.next)
        count += series->signal == signal && series->points.count > 0;
    return count;
}

static size_t named_loads(const struct recording *recording)
{
    return series_count(recording, SIGNAL_OF_CONCURRENCY) + series_count(recording, SIGNAL_OF_RPS);
}

static void drop_unwanted(struct recording *recording)
{
    for (struct trace_series *series = recording->series; series; series = series->hh.next)
        if (series->signal != SIGNAL_OF_READY_PODS && !title_matches(series->name, recording->options.series))
            series->points.count = 0;
}

/* Prometheus's counters only ever grow. */
static bool refuse_counters(const struct recording *recording, struct err *err)
{
    for (const struct trace_series *series = recording->series; series; series = series->hh.next)
        if (series->points.count > 0 &&
            title_ends_in(series->measure, "requests_total|request_count|seconds_count"))
            return err_set(err,
                           "\"%.100s\" looks like a counter; query its rate(), or say what it is with --kind",
                           series->name);
    return true;
}

static void name_loads(struct recording *recording, enum trace_signal signal)
{
    for (struct trace_series *series = recording->series; series; series = series->hh.next)
        if (series->signal != SIGNAL_OF_READY_PODS)
            series->signal = signal;
}

static bool check_measures(const struct recording *recording, struct err *err)
{
    const struct trace_series *first[TRACE_SIGNAL_COUNT] = {0};

    for (const struct trace_series *series = recording->series; series; series = series->hh.next) {
        if (series->signal == SIGNAL_UNNAMED || series->points.count == 0)
            continue;
        if (!first[series->signal])
            first[series->signal] = series;
        if (!streq(first[series->signal]->measure, series->measure))
            return err_set(err,
                           "both \"%.100s\" and \"%.100s\" could be the %s, and they do not look like pods "
                           "that add up; choose with --series, which takes * for any text",
                           first[series->signal]->name, series->name, TRACE_SIGNAL_NAMES[series->signal]);
    }
    return true;
}

bool series_choose(struct recording *recording, struct err *err)
{
    const struct trace_options *options = &recording->options;
    enum trace_signal said = options->kind == KIND_RPS ? SIGNAL_OF_RPS : SIGNAL_OF_CONCURRENCY;

    if (options->series)
        drop_unwanted(recording);
    if (named_loads(recording) + series_count(recording, SIGNAL_UNNAMED) == 0) {
        if (options->series && recording->series)
            return err_set(err, "--series: no samples belong to \"%s\"; the first series is \"%.100s\"",
                           options->series, recording->series->name);
        return err_set(err, "the column of the load is empty");
    }
    if (options->kind == KIND_UNSAID && named_loads(recording) == 0) {
        if (!refuse_counters(recording, err))
            return false;
        recording_warn(recording, "nothing says what the values are, so they were read as samples of "
                                  "concurrency; say --kind concurrency, --kind rps or --kind requests");
        name_loads(recording, said);
    } else if (options->kind != KIND_UNSAID && series_count(recording, said) == 0) {
        name_loads(recording, said);
    }
    if (series_count(recording, SIGNAL_UNNAMED) > 0)
        recording_warn(recording,
                       "%zu of the series are named neither concurrency nor rps, and were left out; choose "
                       "with --series",
                       series_count(recording, SIGNAL_UNNAMED));
    return options->series || check_measures(recording, err);
}

#include "trace/roles.h"

#include "trace/signal_columns.h"
#include "trace/survey.h"
#include "trace/tools.h"

#define ROWS_TO_SURVEY 1000

/* The last words of titles. */
#define POD_TITLES "pod|pod_name|podname|instance"
#define SERIES_TITLES "series|metric|field|host|replica|revision|revision_name"
#define REQUEST_TITLES \
    "path|url|uri|route|endpoint|method|status|code|id|ip|agent|bytes|size|length|tokens|contexttokens"
/* Any words of titles. */
#define DURATION_WORDS "duration|latency|elapsed|response_time|request_time|service_time"

static bool is_none(const char *name)
{
    return name && streq(name, "none");
}

static bool is_free(const struct header *header, size_t column)
{
    return header->columns[column].role == ROLE_NONE && *header->columns[column].title;
}

/* Gives the role to the free columns that a flag names; to only one of them, if it is the duration. */
static bool assign_named(struct header *header, const char *flag, const char *name, enum column_role role,
                         struct err *err)
{
    struct buf titles = {0};
    bool found = false;

    for (size_t i = 0; i < header->count; i++) {
        if (is_free(header, i) && title_matches(header->columns[i].title, name)) {
            header_assign(header, i, role);
            found = true;
            if (role == ROLE_DURATION) {
                header->duration = i;
                break;
            }
        }
    }
    if (found)
        return true;
    header_put_titles(&titles, header, ROLE_NONE);
    err_set(err, "%s: no column is called \"%.60s\"; the choice is %s", flag, name,
            titles.length ? buf_text(&titles) : "empty");
    buf_free(&titles);
    return false;
}

bool roles_find_time(struct header *header, const struct trace_options *options, struct err *err)
{
    size_t rival = NO_COLUMN;
    int best = 0;

    header->tool = tool_of(header);
    for (size_t i = 0; i < header->count; i++) {
        const char *title = header->columns[i].title;
        int score = options->time_column ? title_matches(title, options->time_column)
                    : header->tool       ? title_is(title, header->tool->time)
                                         : title_time_score(title);

        if (score > best)
            best = score, header->time = i, rival = NO_COLUMN;
        else if (score == best && score > 0)
            rival = i;
    }
    header_assign(header, header->time, ROLE_TIME);
    return rival == NO_COLUMN ||
           err_set(
               err,
               "both \"%.60s\" and \"%.60s\" could be the time; name one with --time-column, or rename it",
               header->columns[header->time].title, header->columns[rival].title);
}

static bool assign_by_flags(struct header *header, const struct trace_options *options, struct err *err)
{
    for (size_t i = 0; i < options->value_column_count; i++)
        if (!assign_named(header, "--value-column", options->value_columns[i], ROLE_VALUE, err))
            return false;
    if (options->duration_column && !is_none(options->duration_column) &&
        !assign_named(header, "--duration-column", options->duration_column, ROLE_DURATION, err))
        return false;
    return !options->series_column || is_none(options->series_column) ||
           assign_named(header, "--series-column", options->series_column, ROLE_LABEL, err);
}

static void assign_by_tool(struct header *header, struct trace_options *options)
{
    const struct trace_tool *tool = header->tool;

    header->filter = header_find(header, tool->filter);
    header->running_count = header_find(header, tool->count);
    header->sampler = header_find(header, tool->sampler);
    header->thread = header_find(header, tool->thread);
    header->of_requests = !tool->rps;
    if (tool->rps)
        header->columns[header_assign(header, header_find(header, tool->rps), ROLE_VALUE)].signal =
            SIGNAL_OF_RPS;
    if (!options->duration_column) {
        header->duration = header_assign(header, header_find(header, tool->duration), ROLE_DURATION);
        options->duration_unit = options->duration_unit > 0 ? options->duration_unit : tool->duration_unit;
    }
    if (!options->time_column)
        options->time_is_end = tool->time_is_end;
    if (tool->rounds_time && options->arrivals == ARRIVALS_UNSAID)
        options->arrivals = ARRIVALS_SPREAD;
}

/* Takes the columns that are called just so or, failing that, those with the name in their titles. */
static bool assign_signal(struct header *header, enum trace_signal signal)
{
    int best = 0;

    for (size_t i = 0; i < header->count; i++)
        if (is_free(header, i))
            best = MAX(best, title_signal_score(header->columns[i].title, signal));
    for (size_t i = 0; best > 0 && i < header->count; i++)
        if (is_free(header, i) && title_signal_score(header->columns[i].title, signal) == best)
            header->columns[header_assign(header, i, ROLE_VALUE)].signal = signal;
    return best > 0;
}

static bool is_text(const struct survey *survey, size_t column)
{
    return survey->columns[column].texts > survey->columns[column].numbers;
}

static bool is_query(const char *title)
{
    return strchr(title, '{') || title_has(title, "sum_by|sum_rate") || has_prefix(title, "sum(");
}

static bool is_label(const struct header *header, const struct survey *survey, size_t column)
{
    const char *title = header->columns[column].title;

    if (!is_free(header, column))
        return false;
    return title_is(title, POD_TITLES) ||
           (is_text(survey, column) && title_ends_in(title, POD_TITLES "|" SERIES_TITLES));
}

/* What the free columns suggest. */
struct clues {
    size_t number, duration; /* the first such column, or NO_COLUMN */
    bool request, value, text;
};

static struct clues clues_of(const struct header *header, const struct survey *survey)
{
    struct clues clues = {.number = NO_COLUMN, .duration = NO_COLUMN};

    for (size_t i = 0; i < header->count; i++) {
        const char *title = header->columns[i].title;

        if (!is_free(header, i) || is_label(header, survey, i))
            continue;
        if (!is_text(survey, i) && survey->columns[i].numbers > 0)
            clues.number = MIN(clues.number, i);
        clues.text |= is_text(survey, i);
        if (is_query(title) || title_signal(title) != SIGNAL_UNNAMED || survey->columns[i].rate ||
            title_is(title, "value|value_a|load"))
            clues.value = true;
        else if (title_has(title, DURATION_WORDS))
            clues.duration = MIN(clues.duration, i);
        else
            clues.request |= title_ends_in(title, REQUEST_TITLES);
    }
    return clues;
}

/* For a file that has no column called concurrency or rps. */
static bool looks_sampled(const struct header *header, const struct survey *survey, struct clues clues)
{
    bool like_grafana = has_prefix(header->text, "\"Time\"");

    if (header_count_role(header, ROLE_VALUE) > 0) /* ready_pods */
        return true;
    if (clues.request || clues.duration != NO_COLUMN)
        return false;
    return clues.value || (clues.number != NO_COLUMN && (like_grafana || (survey->polled && !clues.text)));
}

static void assign_unnamed_values(struct header *header, const struct survey *survey)
{
    size_t called_value = header_find(header, "value");

    for (size_t i = 0; i < header->count; i++) {
        const char *title = header->columns[i].title;
        bool is_value =
            called_value != NO_COLUMN ? title_has(title, "value") : !is_text(survey, i) || is_query(title);

        if (is_value && is_free(header, i) && !is_label(header, survey, i))
            header->columns[header_assign(header, i, ROLE_VALUE)].signal =
                survey->columns[i].rate ? SIGNAL_OF_RPS : SIGNAL_UNNAMED;
    }
}

static void assign_labels(struct header *header, const struct survey *survey, struct recording *recording)
{
    bool told_apart = false;

    for (size_t i = 0; i < header->count; i++) {
        if (is_label(header, survey, i)) {
            header_assign(header, i, ROLE_LABEL);
            told_apart |= survey->columns[i].varies;
        }
    }
    if (told_apart || (survey->repeats && recording->options.repeats != REPEATS_UNSAID))
        return;
    for (size_t i = 0; i < header->count; i++) {
        const struct column_survey *column = &survey->columns[i];
        const char *title = header->columns[i].title;

        if (!is_free(header, i) || !is_text(survey, i) || !column->varies)
            continue;
        if (survey->repeats)
            header_assign(header, i, ROLE_LABEL);
        if (recording->rows > 0)
            continue;
        if (survey->repeats)
            recording_warn(recording,
                           "rows with the same time were told apart by \"%.60s\", and added up; say "
                           "--series-column with that name, or with none",
                           title);
        else if (column->interleaved) /* so might a status be */
            recording_warn(recording,
                           "the rows were read as one series, but \"%.60s\" may tell pods apart, whose rows "
                           "would add up; say --series-column with that name, or with none",
                           title);
    }
}

/* A log of requests may also note the concurrency, or a signal, that each of them met. */
static void warn_of_samples(const struct header *header, const struct survey *survey, struct clues clues,
                            struct recording *recording)
{
    const struct trace_options *options = &recording->options;

    if (clues.duration == NO_COLUMN || options->kind != KIND_UNSAID || options->duration_column ||
        options->value_column_count > 0 || options->series_column || options->series)
        return;

    const char *title = header->columns[clues.duration].title;

    if (!survey->polled || title_is_with_unit(title, "duration"))
        recording_warn(recording,
                       "the rows were read as samples, but \"%.60s\" suggests that each is a request; say "
                       "--kind requests, --kind concurrency or --kind rps",
                       title);
}

static void warn_of_requests(const struct header *header, const struct survey *survey, struct clues clues,
                             struct recording *recording)
{
    const struct trace_options *options = &recording->options;

    if (clues.duration != NO_COLUMN && !options->duration_column)
        recording_warn(recording,
                       "\"%.60s\" was not read as the time that each request takes; say --duration-column "
                       "with that name, or with none",
                       header->columns[clues.duration].title);
    if (options->kind != KIND_UNSAID || clues.duration != NO_COLUMN || (clues.request && !clues.value))
        return;
    if (clues.number != NO_COLUMN || (clues.text && survey->polled))
        recording_warn(recording, "each row was read as one request; say --kind requests if that is right, "
                                  "or name the column of the load with --value-column");
}

static bool has_load(const struct header *header)
{
    for (size_t i = 0; i < header->count; i++)
        if (header->columns[i].role == ROLE_VALUE && header->columns[i].signal != SIGNAL_OF_READY_PODS)
            return true;
    return false;
}

static void assign_by_rows(struct header *header, const struct csv_reader *reader,
                           struct recording *recording, bool sampled)
{
    const struct trace_options *options = &recording->options;
    struct survey survey = survey_rows(reader, header, options, header_find(header, POD_TITLES),
                                       sampled ? SIZE_MAX : ROWS_TO_SURVEY);
    struct clues clues = clues_of(header, &survey);

    header->of_requests =
        !sampled && (options->kind == KIND_REQUESTS || !looks_sampled(header, &survey, clues));
    if (recording->rows == 0)
        (header->of_requests ? warn_of_requests : warn_of_samples)(header, &survey, clues, recording);
    if (!header->of_requests && !has_load(header))
        assign_unnamed_values(header, &survey);
    if (!header->of_requests && !options->series_column)
        assign_labels(header, &survey, recording);
    free(survey.columns);
}

static void assign_by_titles(struct header *header, const struct csv_reader *reader,
                             struct recording *recording)
{
    const struct trace_options *options = &recording->options;
    bool of_requests =
        options->kind == KIND_REQUESTS || options->time_is_end || header->duration != NO_COLUMN;

    if (!of_requests && options->value_column_count == 0) {
        assign_signal(header, SIGNAL_OF_CONCURRENCY);
        assign_signal(header, SIGNAL_OF_RPS);
    }
    if (!of_requests)
        assign_signal(header, SIGNAL_OF_READY_PODS);

    bool sampled = has_load(header) || options->kind > KIND_REQUESTS || options->series_column ||
                   (!of_requests && header_count_role(header, ROLE_SIGNAL) > 0) ||
                   (recording->rows > 0 && !recording->of_requests);

    for (size_t i = 0; !sampled && !options->duration_column && i < header->count; i++)
        if (header->duration == NO_COLUMN && is_free(header, i) &&
            title_is_with_unit(header->columns[i].title, "duration"))
            header->duration = header_assign(header, i, ROLE_DURATION);
    if (header->duration != NO_COLUMN || options->time_is_end)
        header->of_requests = true;
    else
        assign_by_rows(header, reader, recording, sampled);
}

/* A flag that has no effect would pass for one that has. */
static bool check_flags(const struct trace_options *options, struct err *err)
{
    bool for_requests = options->kind == KIND_REQUESTS || options->time_is_end ||
                        (options->duration_column && !is_none(options->duration_column));
    bool for_samples = options->kind > KIND_REQUESTS || options->value_column_count > 0 ||
                       options->series_column || options->series;

    return !(for_requests && for_samples) ||
           err_set(err, "the flags disagree: --end-column and --duration-column are for requests; "
                        "--value-column, --series-column and --series are for samples; --kind says which");
}

bool roles_assign(struct header *header, const struct csv_reader *reader, struct recording *recording,
                  struct err *err)
{
    struct trace_options *options = &recording->options;
    const char *time = header->columns[header->time].title;

    signal_columns_assign(header, options);
    if (!check_flags(options, err) || !assign_by_flags(header, options, err))
        return false;
    if (options->time_unit == 0)
        options->time_unit = title_unit(time);
    if (options->value_column_count > 0)
        header->tool = NULL;
    if (header->tool)
        assign_by_tool(header, options);
    else
        assign_by_titles(header, reader, recording);
    if (options->duration_unit == 0 && header->duration != NO_COLUMN)
        options->duration_unit = title_unit(header->columns[header->duration].title);

    if (options->kind != KIND_UNSAID && header->of_requests != (options->kind == KIND_REQUESTS))
        return err_set(err, "--kind: the rows of this file are %s",
                       header->of_requests ? "requests" : "samples");
    if (options->series && header->of_requests)
        return err_set(err, "--series: the rows were read as requests, which have no series; see --kind");
    if (header->of_requests && !options->time_is_end &&
        title_has(time, "end|ended|finish|finished|completed") && recording->rows == 0)
        recording_warn(recording,
                       "\"%.60s\" was read as the arrival of each request; say --end-column if it is the end",
                       time);
    return header->of_requests || has_load(header) ||
           err_set(err, "the rows look like samples, but no column is called concurrency or rps; name the "
                        "load's with --value-column, or say --kind requests");
}

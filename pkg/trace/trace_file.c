#include "trace/trace_file.h"

#include "base/text_file.h"
#include "trace/csv_trace.h"
#include "trace/prometheus.h"
#include "trace/requests.h"
#include "trace/samples.h"
#include "trace/signal_columns.h"
#include "trace/to_csv.h"

#define SPREADSHEET_DAY_2000 36526
#define SPREADSHEET_DAY_2100 73051
#define SPREADSHEET_DAYS_SPANNED 62
#define ROWS_TO_JUDGE 5
/* Few dashboards take samples further apart, while a poll each second has 1000 in milliseconds. */
#define SUSPECT_STEP 900

/* Frees `csv`, which is NULL after an error. Its header is not a line of the file. */
static bool read_converted(struct recording *recording, char *csv, struct err *err)
{
    bool ok = csv && csv_trace_read(recording, csv, 0, err);

    free(csv);
    return ok;
}

static bool read_recording(struct recording *recording, const char *text, struct err *err)
{
    const char *start = text + strspn(text, " \t\n");

    if (has_prefix(start, "<?xml"))
        return err_set(err,
                       "this is XML; JMeter writes CSV with -Jjmeter.save.saveservice.output_format=csv");
    if (is_gatling_log(start))
        return read_converted(recording, gatling_log_to_csv(text, err), err);
    if (is_json_lines(start))
        return read_converted(recording, json_lines_to_csv(text, err), err);
    return *start == '{' ? prometheus_read(recording, start, err) : csv_trace_read(recording, text, 1, err);
}

/* Bare numbers are read as seconds, which they may not be. */
static bool check_time_unit(struct recording *recording, struct err *err)
{
    double span = recording->last - recording->first;

    if (recording->options.time_unit > 0 || recording_is_dated(recording))
        return true;
    if (recording->has_fractions && recording->first >= SPREADSHEET_DAY_2000 &&
        recording->last <= SPREADSHEET_DAY_2100 && span < SPREADSHEET_DAYS_SPANNED)
        return err_set(err,
                       "times such as %.5f look like a spreadsheet's days; format them as 2026-01-31 "
                       "14:00:00, or say --time-unit s",
                       recording->last);
    if (!recording->has_fractions && recording->rows >= ROWS_TO_JUDGE && span > in_seconds(HOUR) &&
        (recording->of_requests || recording->last - recording->before_last > SUSPECT_STEP))
        recording_warn(recording,
                       "the times were read as seconds, and span %s; say --time-unit ms if they span %s, or "
                       "--time-unit s",
                       format_duration((msec)span * SECOND).text, format_duration((msec)span).text);
    return true;
}

static void describe(struct trace *trace, const struct recording *recording, const char *notes)
{
    buf_printf(&trace->description, "%zu %s over %s, from ", recording->rows,
               recording->of_requests ? "requests" : "samples",
               format_duration((msec)trace->count * SECOND).text);
    buf_put_printable(&trace->description, buf_text(&recording->source));
    buf_puts(&trace->description, notes);
}

bool trace_parse(struct trace *trace, const char *text, const struct trace_options *options, struct err *err)
{
    struct recording recording = {.options = *options, .warnings = &trace->warnings};
    struct buf notes = {0};

    *trace = (struct trace){0};

    bool ok = read_recording(&recording, text, err) && check_time_unit(&recording, err) &&
              (recording.of_requests ? requests_to_trace : samples_to_trace)(trace, &recording, &notes, err);

    if (ok) {
        signal_columns_to_trace(trace, &recording, &notes);
        describe(trace, &recording, buf_text(&notes));
    }
    recording_free(&recording);
    buf_free(&notes);
    return ok;
}

bool trace_read(struct trace *trace, const char *path, const struct trace_options *options, struct err *err)
{
    *trace = (struct trace){0};

    char *text = text_read_file(path, TRACE_LIMIT_MIB, err);
    bool ok = text && (trace_parse(trace, text, options, err) || err_prefix(err, "%s", text_file_name(path)));

    free(text);
    return ok;
}

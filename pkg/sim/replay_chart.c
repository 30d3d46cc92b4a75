#include "sim/replay_chart.h"

#include <math.h>

#include "sim/svg.h"
#include "sim/waits.h"

enum { WIDTH = 960, LEFT = 56, RIGHT = 24, PLOT_WIDTH = WIDTH - LEFT - RIGHT };
enum { TITLE_HEIGHT = 36, PLOT_HEIGHT = 130, WAITS_HEIGHT = 80, AXIS_HEIGHT = 36 };
enum { MOST_TIME_TICKS = 10 };

/* A column of pixels shows the most of its seconds, so that no burst is lost. */
struct series {
    size_t seconds, columns;
    double highest[PLOT_WIDTH], most;
};

struct chart {
    FILE *out;
    const struct trace *trace;
    struct svg_plot plot; /* the last that was drawn */
};

static struct series series_over(const struct trace *trace)
{
    return (struct series){.seconds = trace->count, .columns = MIN(trace->count, (size_t)PLOT_WIDTH)};
}

static void series_note(struct series *series, size_t second, double value)
{
    size_t column = MIN(second, series->seconds - 1) * series->columns / series->seconds;

    series->highest[column] = fmax(series->highest[column], value);
    series->most = fmax(series->most, value);
}

static struct series load_of(const struct trace *trace, bool rps)
{
    struct series series = series_over(trace);

    for (size_t second = 0; second < trace->count; second++)
        series_note(&series, second, rps ? trace->seconds[second].rps : trace->seconds[second].concurrency);
    return series;
}

static struct series replicas_of(const struct trace *trace, const struct replay *replay)
{
    struct series series = series_over(trace);

    for (size_t second = 0; second < trace->count; second++)
        series_note(&series, second, replay->replicas[second]);
    return series;
}

static struct series waits_of(const struct trace *trace, const struct replay *replay)
{
    struct series series = series_over(trace);

    for (size_t i = 0; i < trace->request_count; i++)
        series_note(&series, (size_t)trace->requests[i].arrival, in_seconds(replay->waits[i]));
    return series;
}

/* Returns the y of the panel's title. */
static int begin_panel(struct chart *chart, int height, double most, double least_step)
{
    chart->plot.height = height;
    chart->plot.floor += TITLE_HEIGHT + height;
    svg_plot_fit(&chart->plot, most, least_step);
    svg_plot_draw_grid(chart->out, &chart->plot);
    return chart->plot.floor - height - 10;
}

static void draw_area(const struct chart *chart, struct series series, const char *colour, double opacity)
{
    fprintf(chart->out, "<path fill=\"%s\" fill-opacity=\"%g\" stroke=\"%s\" d=\"M%d %d", colour, opacity,
            colour, LEFT, chart->plot.floor);
    for (size_t column = 0; column < series.columns; column++)
        if (column + 1 == series.columns || series.highest[column] != series.highest[column + 1])
            fprintf(chart->out, "V%.1fH%.1f", svg_plot_y(&chart->plot, series.highest[column]),
                    LEFT + (double)(column + 1) * PLOT_WIDTH / (double)series.columns);
    fprintf(chart->out, "V%dZ\"/>\n", chart->plot.floor);
}

static void draw_load(struct chart *chart, bool rps)
{
    struct series load = load_of(chart->trace, rps);
    int y = begin_panel(chart, PLOT_HEIGHT, load.most, 1e-6);

    svg_text(chart->out, LEFT, y, SVG_BOLD, "Load: requests %s%s", rps ? "a second" : "in flight",
             !rps && chart->trace->request_count > 0 ? ", if none had to wait" : "");
    draw_area(chart, load, SVG_GREY, 0.35);
}

static void draw_replicas(struct chart *chart, const struct replay *replay, double most, const char *colour)
{
    int y = begin_panel(chart, PLOT_HEIGHT, most, 1);

    svg_text(chart->out, LEFT, y, SVG_BOLD, "Replicas: %s", replay->label);
    draw_area(chart, replicas_of(chart->trace, replay), colour, 0.35);
    svg_text(chart->out, WIDTH - RIGHT, y + 24, SVG_RIGHT_ALIGNED,
             "%jd pod-seconds, %jd cold starts, %jd s under capacity", (intmax_t)replay->pod_seconds,
             (intmax_t)replay->cold_starts, (intmax_t)replay->seconds_short);
}

static void draw_waits(struct chart *chart, const struct replay *replay, double most, const char *colour)
{
    struct waits waits = waits_summarize(replay->waits, chart->trace->request_count);
    int y = begin_panel(chart, WAITS_HEIGHT, most, 0.001);

    svg_text(chart->out, LEFT, y, SVG_BOLD, "Waits in seconds, by arrival");
    svg_text(chart->out, WIDTH - RIGHT, y, SVG_RIGHT_ALIGNED, "%s over 1s, 99th percentile %s",
             format_share(waits.over_one_second).text, format_wait(waits.p99).text);
    draw_area(chart, waits_of(chart->trace, replay), colour, 0.8);
}

static void draw_time_axis(const struct chart *chart)
{
    static const size_t STEPS[] = {1,    2,    5,    10,    30,    60,    120,   300,    600,
                                   1800, 3600, 7200, 10800, 21600, 43200, 86400, 172800, 604800};
    size_t seconds = chart->trace->count, choice = 0;

    while (choice + 1 < COUNT_OF(STEPS) && seconds / STEPS[choice] > MOST_TIME_TICKS)
        choice++;
    for (size_t second = 0; second <= seconds; second += STEPS[choice])
        svg_plot_draw_tick(chart->out, &chart->plot, LEFT + (double)second * PLOT_WIDTH / (double)seconds,
                           format_duration((msec)second * SECOND).text);
}

void replay_draw(FILE *out, const struct trace *trace, const struct replay *replays, size_t count)
{
    struct chart chart = {out, trace, {.left = LEFT, .width = PLOT_WIDTH}};
    bool has_waits = trace->request_count > 0;
    int panel = TITLE_HEIGHT + PLOT_HEIGHT, run = panel + (has_waits ? TITLE_HEIGHT + WAITS_HEIGHT : 0);
    double most_pods = 0, longest_wait = 0;

    /* All runs share their scales, so that the eye can compare them. */
    for (size_t i = 0; i < count; i++) {
        most_pods = fmax(most_pods, (double)replays[i].most_pods);
        longest_wait = fmax(longest_wait, waits_of(trace, &replays[i]).most);
    }
    svg_begin(out, WIDTH, panel + (int)count * run + AXIS_HEIGHT);
    draw_load(&chart, replays[0].rps);
    for (size_t i = 0; i < count; i++) {
        draw_replicas(&chart, &replays[i], most_pods, svg_colour(i));
        if (has_waits)
            draw_waits(&chart, &replays[i], longest_wait, svg_colour(i));
    }
    draw_time_axis(&chart);
    svg_end(out);
}

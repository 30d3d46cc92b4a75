#include "sim/chart.h"

#include <math.h>

enum { WIDTH = 960, LEFT = 56, RIGHT = 24, PLOT_WIDTH = WIDTH - LEFT - RIGHT };
enum { TITLE_HEIGHT = 36, PLOT_HEIGHT = 130, PANEL_HEIGHT = TITLE_HEIGHT + PLOT_HEIGHT, AXIS_HEIGHT = 36 };
enum { MOST_VALUE_TICKS = 4, MOST_TIME_TICKS = 10 };

struct panel {
    const struct trace *trace;
    const struct replay *replay;
    bool shows_load;
    int floor; /* the y of zero */
    double top, step;
};

static double value_at(const struct panel *panel, size_t second)
{
    const struct trace_second *input = &panel->trace->seconds[second];

    return !panel->shows_load   ? panel->replay->replicas[second]
           : panel->replay->rps ? input->rps
                                : input->concurrency;
}

static double highest(const struct panel *panel, size_t from, size_t to)
{
    double most = 0;

    for (size_t second = from; second < to; second++)
        most = fmax(most, value_at(panel, second));
    return most;
}

/* Ticks at 1, 2 or 5 times a power of ten. */
static void set_scale(struct panel *panel, double most)
{
    double rough = fmax(most / MOST_VALUE_TICKS, panel->shows_load && most > 0 ? 1e-6 : 1);
    double power = pow(10, floor(log10(rough))), ratio = rough / power;

    panel->step = power * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10);
    panel->top = fmax(1, ceil(most / panel->step)) * panel->step;
}

static double x_of(const struct trace *trace, size_t second)
{
    return LEFT + (double)second * PLOT_WIDTH / (double)trace->count;
}

static double y_of(const struct panel *panel, double value)
{
    return panel->floor - value / panel->top * PLOT_HEIGHT;
}

static void put_escaped(FILE *out, const char *text)
{
    for (; *text; text++)
        if (*text == '<' || *text == '&' || *text == '>')
            fprintf(out, "&#%d;", *text);
        else
            fputc(*text >= ' ' && *text <= '~' ? *text : '?', out);
}

static void draw_title(FILE *out, const struct panel *panel)
{
    const struct replay *replay = panel->replay;
    int y = panel->floor - PLOT_HEIGHT - 10;

    fprintf(out, "<text x=\"%d\" y=\"%d\" font-weight=\"bold\">", LEFT, y);
    if (panel->shows_load) {
        fprintf(out, "Load: %s</text>\n", replay->rps ? "requests a second" : "requests in flight");
        return;
    }
    fputs("Replicas: ", out);
    put_escaped(out, replay->label);
    fprintf(
        out,
        "</text>\n<text x=\"%d\" y=\"%d\" text-anchor=\"end\">%jd pod-seconds, %jd cold starts, %jd s under "
        "capacity</text>\n",
        WIDTH - RIGHT, y, (intmax_t)replay->pod_seconds, (intmax_t)replay->cold_starts,
        (intmax_t)replay->seconds_short);
}

/* A column of pixels shows the most of its seconds, so that no burst is lost. */
static void draw_panel(FILE *out, const struct panel *panel, const char *colour)
{
    size_t seconds = panel->trace->count, columns = MIN(seconds, (size_t)PLOT_WIDTH);

    draw_title(out, panel);
    for (int tick = 0; tick * panel->step <= panel->top * 1.001; tick++) {
        double y = y_of(panel, tick * panel->step);

        fprintf(out, "<path d=\"M%d %.1fh%d\" stroke=\"#ddd\"/>", LEFT, y, PLOT_WIDTH);
        fprintf(out, "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%g</text>\n", LEFT - 6, y + 4,
                tick * panel->step);
    }
    fprintf(out, "<path fill=\"%s\" fill-opacity=\"0.35\" stroke=\"%s\" d=\"M%d %d", colour, colour, LEFT,
            panel->floor);
    for (size_t column = 0; column < columns; column++) {
        size_t from = column * seconds / columns, to = (column + 1) * seconds / columns;

        fprintf(out, "V%.1fH%.1f", y_of(panel, highest(panel, from, to)), x_of(panel->trace, to));
    }
    fprintf(out, "V%dZ\"/>\n", panel->floor);
}

static void draw_time_axis(FILE *out, const struct trace *trace, int y)
{
    static const size_t STEPS[] = {1,    2,    5,    10,    30,    60,    120,   300,    600,
                                   1800, 3600, 7200, 10800, 21600, 43200, 86400, 172800, 604800};
    size_t choice = 0;

    while (choice + 1 < COUNT_OF(STEPS) && trace->count / STEPS[choice] > MOST_TIME_TICKS)
        choice++;
    for (size_t second = 0; second <= trace->count; second += STEPS[choice]) {
        fprintf(out, "<path d=\"M%.1f %dv5\" stroke=\"#888\"/>", x_of(trace, second), y);
        fprintf(out, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%s</text>\n", x_of(trace, second),
                y + 20, format_duration((msec)second * SECOND).text);
    }
}

void chart_draw(FILE *out, const struct trace *trace, const struct replay *replays, size_t count)
{
    static const char *const COLOURS[] = {"#0072b2", "#d55e00"};
    struct panel panel = {.trace = trace, .replay = &replays[0], .shows_load = true, .floor = PANEL_HEIGHT};
    int height = (int)(count + 1) * PANEL_HEIGHT + AXIS_HEIGHT;
    int64_t most_pods = 0;

    fprintf(out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" "
            "font-family=\"sans-serif\" font-size=\"12\" fill=\"#222\">\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
            WIDTH, height, WIDTH, height);
    set_scale(&panel, highest(&panel, 0, trace->count));
    draw_panel(out, &panel, "#555");
    for (size_t i = 0; i < count; i++)
        most_pods = MAX(most_pods, replays[i].most_pods);
    panel.shows_load = false;
    set_scale(&panel, (double)most_pods);
    for (size_t i = 0; i < count; i++) {
        panel.replay = &replays[i];
        panel.floor += PANEL_HEIGHT;
        draw_panel(out, &panel, COLOURS[i % COUNT_OF(COLOURS)]);
    }
    draw_time_axis(out, trace, panel.floor);
    fputs("</svg>\n", out);
}

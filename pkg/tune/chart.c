#include "tune/chart.h"

#include <math.h>

#include "sim/svg.h"

enum { WIDTH = 960, HEIGHT = 440, PANEL_WIDTH = WIDTH / PART_COUNT, LEFT = 72, RIGHT = 24 };
enum { FLOOR = 350, PLOT_HEIGHT = 290, LEGEND_SPACING = 110 };

/* The axis of late shares is logarithmic above this, and linear below, so that it has room for 0. */
#define LINEAR_BELOW 0.0003
/* Trials that cost more than this times the dearest proposal are off the plot. */
#define HEADROOM 1.3

static double x_of(const struct svg_plot *plot, double late)
{
    return plot->left + plot->width * log1p(late / LINEAR_BELOW) / log1p(1 / LINEAR_BELOW);
}

static const char *colour_of(size_t proposal)
{
    return proposal == 0 ? "#000" : svg_colour(proposal - 1);
}

static void draw_marker(FILE *out, double x, double y, const struct tuning *tuning, size_t proposal)
{
    fprintf(out,
            "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%d\" fill=\"%s\" fill-opacity=\"0.85\" stroke=\"#fff\"/>\n",
            x, y, &tuning->proposals[proposal] == tuning->chosen ? 8 : 5, colour_of(proposal));
}

static void draw_axes(FILE *out, const struct svg_plot *plot, struct wait_goal goal)
{
    static const struct {
        double late;
        const char *label;
    } TICKS[] = {{0, "0"}, {0.001, "0.1%"}, {0.01, "1%"}, {0.1, "10%"}, {1, "100%"}};
    int ceiling = plot->floor - plot->height;

    fprintf(out, "<rect x=\"%d\" y=\"%d\" width=\"%.1f\" height=\"%d\" fill=\"#eef7ee\"/>\n", plot->left,
            ceiling, x_of(plot, allowed_share(goal)) - plot->left, plot->height);
    svg_plot_draw_grid(out, plot);
    svg_text(out, plot->left + 6, plot->floor - 8, "fill=\"#2a6a2a\"", "%s", wait_goal_format(goal).text);
    svg_text(out, plot->left - 6, ceiling - 14, SVG_RIGHT_ALIGNED, "pod-sec.");
    for (size_t i = 0; i < COUNT_OF(TICKS); i++)
        svg_plot_draw_tick(out, plot, x_of(plot, TICKS[i].late), TICKS[i].label);
    svg_text(out, plot->left + plot->width / 2.0, plot->floor + 40, SVG_CENTRED, "requests that wait over %s",
             format_duration(goal.within).text);
}

/* One path of dots, which keeps the file small. */
static void draw_trials(FILE *out, const struct svg_plot *plot, const struct tuning *tuning)
{
    fputs("<path stroke=\"#aaa\" stroke-width=\"3\" stroke-linecap=\"round\" d=\"", out);
    for (const struct trial *trial = tuning->trials; trial < tuning->trials + tuning->trial_count; trial++)
        if ((double)trial->cost <= plot->top)
            fprintf(out, "M%.0f %.0fh.1", x_of(plot, trial->late), svg_plot_y(plot, (double)trial->cost));
    fputs("\"/>\n", out);
}

static void draw_part(FILE *out, const struct tuning *tuning, enum trace_part part)
{
    struct svg_plot plot = {.left = (int)part * PANEL_WIDTH + LEFT,
                            .floor = FLOOR,
                            .width = PANEL_WIDTH - LEFT - RIGHT,
                            .height = PLOT_HEIGHT};
    double dearest = 0;

    for (size_t i = 0; i < tuning->count; i++)
        dearest = fmax(dearest, (double)tuning->proposals[i].outcomes[part].pod_seconds);
    svg_plot_fit(&plot, dearest * HEADROOM, 1);
    svg_text(out, plot.left, 24, SVG_BOLD,
             part == FIRST_PART ? "Tried on the first %s" : "Tested on the remaining %s",
             format_duration((msec)tuning->parts[part].seconds * SECOND).text);
    draw_axes(out, &plot, tuning->goal);
    if (part == FIRST_PART)
        draw_trials(out, &plot, tuning);
    for (size_t i = 0; i < tuning->count; i++) {
        const struct outcome *outcome = &tuning->proposals[i].outcomes[part];

        draw_marker(out, x_of(&plot, outcome->late), svg_plot_y(&plot, (double)outcome->pod_seconds), tuning,
                    i);
    }
}

void tuning_draw(FILE *out, const struct tuning *tuning)
{
    svg_begin(out, WIDTH, HEIGHT);
    for (enum trace_part part = 0; part < PART_COUNT; part++)
        draw_part(out, tuning, part);
    for (size_t i = 0; i < tuning->count; i++) {
        double x = LEFT + (double)i * LEGEND_SPACING;

        draw_marker(out, x, HEIGHT - 20, tuning, i);
        svg_text(out, x + 12, HEIGHT - 16, "", "%s", tuning->proposals[i].name);
    }
    svg_end(out);
}

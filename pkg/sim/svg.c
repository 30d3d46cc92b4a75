#include "sim/svg.h"

#include <glib.h>
#include <math.h>

#include "base/buf.h"

#define GRID_SPACING 32 /* pixels, at least */

void svg_begin(FILE *out, int width, int height)
{
    fprintf(out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" "
            "font-family=\"sans-serif\" font-size=\"12\" fill=\"#222\">\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
            width, height, width, height);
}

void svg_end(FILE *out)
{
    fputs("</svg>\n", out);
}

void svg_text(FILE *out, double x, double y, const char *attributes, const char *format, ...)
{
    char *text = make_printable(FORMATTED(format)), *escaped = g_markup_escape_text(text, -1);

    fprintf(out, "<text x=\"%.1f\" y=\"%.1f\" %s>%s</text>\n", x, y, attributes, escaped);
    g_free(escaped);
    free(text);
}

const char *svg_colour(size_t series)
{
    static const char *const OKABE_ITO[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"};

    return OKABE_ITO[series % COUNT_OF(OKABE_ITO)];
}

void svg_plot_fit(struct svg_plot *plot, double most, double least_step)
{
    double rough = most > 0 ? fmax(most * GRID_SPACING / plot->height, least_step) : 1;
    double power = pow(10, floor(log10(rough))), ratio = rough / power;

    plot->step = power * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10);
    plot->top = fmax(1, ceil(most / plot->step)) * plot->step;
}

double svg_plot_y(const struct svg_plot *plot, double value)
{
    return plot->floor - value / plot->top * plot->height;
}

void svg_plot_draw_grid(FILE *out, const struct svg_plot *plot)
{
    for (long line = 0; line <= lround(plot->top / plot->step); line++) {
        double value = (double)line * plot->step, y = svg_plot_y(plot, value);

        fprintf(out, "<path d=\"M%d %.1fh%d\" stroke=\"#ddd\"/>", plot->left, y, plot->width);
        svg_text(out, plot->left - 6, y + 4, SVG_RIGHT_ALIGNED, "%.8g", value);
    }
}

void svg_plot_draw_tick(FILE *out, const struct svg_plot *plot, double x, const char *label)
{
    fprintf(out, "<path d=\"M%.1f %dv5\" stroke=\"#888\"/>", x, plot->floor);
    svg_text(out, x, plot->floor + 20, SVG_CENTRED, "%s", label);
}

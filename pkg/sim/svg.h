/* What the plots have in common. */
#pragma once

#include <stdio.h>

#include "base/mem.h"

#define SVG_GREY "#555"
#define SVG_BOLD "font-weight=\"bold\""
#define SVG_CENTRED "text-anchor=\"middle\""
#define SVG_RIGHT_ALIGNED "text-anchor=\"end\""

/* A rectangle in which values from 0 to `top` are plotted upwards. */
struct svg_plot {
    int left, floor, width, height;
    double top, step; /* between two grid lines */
};

void svg_begin(FILE *out, int width, int height);
void svg_end(FILE *out);
/* `attributes` is markup; the text is escaped. */
void svg_text(FILE *out, double x, double y, const char *attributes, const char *format, ...)
    PRINTF_LIKE(5, 6);
/* From a palette that stays apart with colour blindness; it repeats. */
const char *svg_colour(size_t series);

/* Makes room for `most`, with grid lines at round values that are at least `least_step` apart. */
void svg_plot_fit(struct svg_plot *plot, double most, double least_step);
double svg_plot_y(const struct svg_plot *plot, double value);
void svg_plot_draw_grid(FILE *out, const struct svg_plot *plot);
void svg_plot_draw_tick(FILE *out, const struct svg_plot *plot, double x, const char *label);

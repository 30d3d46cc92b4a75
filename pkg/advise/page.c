#include "advise/page.h"

#include <glib.h>
#include <time.h>

#include "sim/svg.h"
#include "sim/waits.h"

enum { WIDTH = 960, HEIGHT = 290, LEFT = 60, RIGHT = 30, MOST_TICKS = 8 };

static const char HEAD[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
    "'unsafe-inline'\">\n"
    "<title>kpad advise</title>\n<style>\n"
    "body{font:15px/1.5 system-ui,sans-serif;color:#222;background:#fff;max-width:960px;margin:2em "
    "auto;padding:0 1em}\n"
    "h1,h3,p,li{overflow-wrap:anywhere} h1{margin-bottom:0} h3{margin:0} a{color:#0072b2}\n"
    ".quiet{color:#555} .totals{background:#eef6fb;padding:.8em 2em;font-size:17px}\n"
    ".warnings{background:#fdf0e6;padding:.8em 2em} .wide,pre{overflow-x:auto}\n"
    "table{border-collapse:collapse;width:100%;font-variant-numeric:tabular-nums}\n"
    "th,td{padding:.25em .6em;text-align:right;border-bottom:1px solid #ddd}\n"
    "th:first-child,td:first-child{text-align:left} thead th[colspan]{text-align:center}\n"
    "tbody th{padding-top:1em} pre{background:#f5f5f5;padding:.6em 1em}\n"
    "section{border-top:1px solid #ddd;padding:1em 0;break-inside:avoid} section p{margin:.4em 0}\n"
    "svg{width:100%;min-width:640px;height:auto} .used{fill:#ccc} .load{fill:#e69f00}\n"
    ".advised{fill:none;stroke:#0072b2;stroke-width:2}\n"
    "</style>\n";

static void print_escaped(FILE *out, const char *text)
{
    char *printable = make_printable(xstrdup(text)), *escaped = g_markup_escape_text(printable, -1);

    fputs(escaped, out);
    g_free(escaped);
    free(printable);
}

/* Puts each line between two pieces of markup, and clears the text. */
static void print_lines(FILE *out, struct buf *text, const char *before, const char *after)
{
    for (char *rest = text->data, *line; (line = strsep(&rest, "\n")) && *line;) {
        fputs(before, out);
        print_escaped(out, line);
        fputs(after, out);
    }
    buf_clear(text);
}

static void print_list(FILE *out, const char *class, const struct cluster_advice *cluster,
                       void (*put)(struct buf *, const struct cluster_advice *))
{
    struct buf text = {0};

    put(&text, cluster);
    if (text.length > 0) {
        fprintf(out, "<ul class=\"%s\">\n", class);
        print_lines(out, &text, "<li>", "</li>\n");
        fputs("</ul>\n", out);
    }
    buf_free(&text);
}

static void print_title(FILE *out, const struct advice *advice)
{
    print_escaped(out, advice->namespace);
    fputc('/', out);
    print_escaped(out, advice->name);
}

static double most_of(const float *values, size_t count)
{
    double most = 0;

    for (size_t i = 0; i < count; i++)
        most = fmax(most, values[i]);
    return most;
}

/* Stairs, with a break wherever the value is unknown. Those of an area begin and end on the floor. */
static void draw_stairs(FILE *out, const struct svg_plot *axes, const char *class, bool area,
                        const float *values, size_t count)
{
    double tread = (double)axes->width / (double)count;

    fprintf(out, "<path class=\"%s\" d=\"", class);
    for (size_t i = 0; i < count; i++) {
        if (isnan(values[i]))
            continue;

        bool first = i == 0 || isnan(values[i - 1]), last = i + 1 == count || isnan(values[i + 1]);
        double y = svg_plot_y(axes, values[i]);

        if (first)
            fprintf(out, "M%.1f %.0f", axes->left + (double)i * tread, area ? axes->floor : y);
        if (first || values[i] != values[i - 1])
            fprintf(out, "V%.0f", y);
        if (last || values[i] != values[i + 1])
            fprintf(out, "H%.1f", axes->left + (double)(i + 1) * tread);
        if (last && area)
            fprintf(out, "V%dz", axes->floor);
    }
    fputs("\"/>\n", out);
}

static void draw_times(FILE *out, const struct svg_plot *axes, const struct plot *plot)
{
    static const int64_t MINUTES[] = {1, 5, 15, 60, 180, 720, 1440, 2880, 10080, 20160};
    int64_t span = plot->end - plot->start, every = 60;

    for (size_t i = 0; i < COUNT_OF(MINUTES) && every * MOST_TICKS < span; i++)
        every = 60 * MINUTES[i];
    for (time_t at = (plot->start + every - 1) / every * every; at <= plot->end; at += every) {
        struct tm parts;
        char label[32];

        strftime(label, sizeof label, at % 86400 == 0 ? "%a %d %b" : "%H:%M", gmtime_r(&at, &parts));
        svg_plot_draw_tick(out, axes, axes->left + (double)(at - plot->start) / (double)span * axes->width,
                           label);
    }
}

static void draw(FILE *out, const struct advice *advice)
{
    const struct plot *plot = &advice->plot;
    struct svg_plot load = {.left = LEFT, .floor = 92, .width = WIDTH - LEFT - RIGHT, .height = 66};
    struct svg_plot pods = {.left = LEFT, .floor = HEIGHT - 28, .width = load.width, .height = 134};

    svg_plot_fit(&load, most_of(plot->rps, plot->count), 0);
    svg_plot_fit(&pods, fmax(most_of(plot->pods, plot->count), most_of(plot->advised_pods, plot->count)), 1);
    svg_begin(out, WIDTH, HEIGHT);
    svg_text(out, LEFT, 16, SVG_BOLD, "Requests a second");
    svg_plot_draw_grid(out, &load);
    draw_stairs(out, &load, "load", true, plot->rps, plot->count);
    svg_text(out, LEFT, 118, SVG_BOLD, "Pods");
    fprintf(out, "<path class=\"used\" d=\"M%d 109h20v10h-20z\"/>", LEFT + 60);
    svg_text(out, LEFT + 86, 118, "", "used");
    if (advice->verdict != VERDICT_NOT_PLAYED) {
        fprintf(out, "<path class=\"advised\" d=\"M%d 114h20\"/>", LEFT + 136);
        svg_text(out, LEFT + 162, 118, "", "advised%s",
                 advice->basis.sampled ? ", in the hours that were played" : "");
    }
    svg_plot_draw_grid(out, &pods);
    draw_stairs(out, &pods, "used", true, plot->pods, plot->count);
    draw_stairs(out, &pods, "advised", false, plot->advised_pods, plot->count);
    draw_times(out, &pods, plot);
    svg_end(out);
}

static void print_row(FILE *out, const struct advice *advice, size_t number)
{
    fprintf(out, "<tr><td><a href=\"#s%zu\">", number);
    print_title(out, advice);
    fprintf(out, "</a><td>%s", format_amount(advice->before.pod_hours).text);
    if (advice->verdict == VERDICT_NOT_PLAYED) {
        fputs("<td colspan=\"6\">\n", out);
    } else {
        fprintf(out, "<td>%s<td><b>%s</b><td>%.0f<td>%.0f<td>", format_amount(advice->after.pod_hours).text,
                format_amount(advice_saving(advice)).text, advice->before.cold_starts,
                advice->after.cold_starts);
        print_escaped(out, format_share(advice->before.late).text);
        fputs("<td>", out);
        print_escaped(out, format_share(advice->after.late).text);
    }
    fputs("</tr>\n", out);
}

static void print_table(FILE *out, const struct cluster_advice *cluster)
{
    fputs(
        "<div class=\"wide\"><table>\n<thead><tr><th><th colspan=\"3\">Pod-hours<th colspan=\"2\">Cold starts"
        "<th colspan=\"2\">Late requests</tr>\n<tr><th>Service<th>Used<th>Advised<th>Saved<th>Before<th>After"
        "<th>Before<th>After</tr></thead>\n<tbody>\n",
        out);
    for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        if (cluster_totals(cluster, verdict).services > 0)
            fprintf(out, "<tr><th colspan=\"8\">%s</tr>\n",
                    verdict_heading(verdict, cluster->options->stock));
        for (size_t i = 0; i < cluster->count; i++)
            if (cluster->services[i].verdict == verdict)
                print_row(out, &cluster->services[i], i);
    }
    fputs("</tbody></table></div>\n", out);
}

static void print_service(FILE *out, const struct advice *advice, size_t number)
{
    struct buf text = {0};

    fprintf(out, "<section id=\"s%zu\">\n<h3>", number);
    print_title(out, advice);
    fprintf(out, "</h3>\n<p>%s pod-hours used", format_amount(advice->before.pod_hours).text);
    if (advice->verdict != VERDICT_NOT_PLAYED)
        fprintf(out, ", %s %s", format_amount(advice->after.pod_hours).text,
                advice->verdict == VERDICT_NO_GAIN ? "with a change that is not advised" : "advised");
    fputs(". ", out);
    print_escaped(out, buf_text(&advice->remark));
    fputs("</p>\n<div class=\"wide\">", out);
    draw(out, advice);
    fputs("</div>\n", out);
    if (advice->changes.count > 0) {
        fputs("<pre># under spec.template.metadata.annotations\n", out);
        assignments_put_yaml(&text, &advice->changes, "");
        print_lines(out, &text, "", "\n");
        fputs("</pre>\n", out);
    }
    fputs("<p class=\"quiet\">", out);
    put_basis(&text, advice);
    print_lines(out, &text, "", "\n");
    fputs("</p>\n</section>\n", out);
    buf_free(&text);
}

void cluster_advice_print_page(FILE *out, const struct cluster_advice *cluster)
{
    struct buf text = {0};

    fprintf(out, "%s<h1>What this cluster would save</h1>\n<p class=\"quiet\">", HEAD);
    put_scope(&text, cluster);
    buf_printf(&text, "The history is from %s, and times are in UTC.\n", cluster->source);
    print_lines(out, &text, "", "\n");
    buf_free(&text);
    fputs("</p>\n", out);
    print_list(out, "warnings", cluster, put_warnings);
    print_list(out, "totals", cluster, put_totals);
    print_table(out, cluster);
    fputs("<h2>Assumptions</h2>\n", out);
    print_list(out, "assumptions", cluster, put_assumptions);
    for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        if (cluster_totals(cluster, verdict).services > 0)
            fprintf(out, "<h2>%s</h2>\n", verdict_heading(verdict, cluster->options->stock));
        for (size_t i = 0; i < cluster->count; i++)
            if (cluster->services[i].verdict == verdict)
                print_service(out, &cluster->services[i], i);
    }
    fputs("</html>\n", out);
}

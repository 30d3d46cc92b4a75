#include "load/series.h"

void series_free(struct series *series)
{
    window_free(&series->stable);
    window_free(&series->panic);
}

static void fit_windows(struct series *series, const struct settings *settings)
{
    window_resize(&series->stable, settings->stable_window / SECOND);
    window_resize(&series->panic, settings->panic_window / SECOND);
}

void series_record(struct series *series, const struct settings *settings, msec now, double value)
{
    fit_windows(series, settings);
    window_set(&series->stable, now / SECOND, value);
    window_set(&series->panic, now / SECOND, value);
}

struct averages series_averages(struct series *series, const struct settings *settings, msec now)
{
    fit_windows(series, settings);
    return (struct averages){
        .sampled = !window_is_empty(&series->stable, now / SECOND),
        .stable = window_average(&series->stable, now / SECOND, settings->averaging),
        .panic = window_average(&series->panic, now / SECOND, settings->averaging),
    };
}

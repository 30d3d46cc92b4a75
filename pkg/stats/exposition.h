/* Reads a metrics page in the Prometheus text format or in OpenMetrics, as its bytes come, and keeps only the
 * wanted series. No I/O.
 *
 * Of another metric's line, only the name is read: that is what makes a large page cheap, and it lets no
 * fault in a metric that nobody asked for stop the scaling. */
#pragma once

#include "base/buf.h"
#include "base/prom_series.h"

enum {
    EXPOSITION_SIZE_MAX = 8 << 20,
    EXPOSITION_LINE_MAX = 16 << 10, /* of a wanted metric */
    EXPOSITION_SERIES_MAX = 4096,   /* that one selector matches */
};

struct series_value {
    uint64_t id;
    double value; /* may be infinite or NaN */
};

/* What one page has for one selector. Set `selector`, and zero the rest. */
struct selection {
    const struct prom_series *selector; /* borrowed */
    struct series_value *values;        /* owned; in order of id once the page is finished */
    size_t count;
    bool named;   /* the page has the metric, whatever its labels */
    bool counter; /* the page declares it to be one */
};

struct growth {
    double ahead, behind; /* of their marks, summed over the counters */
};

void selection_clear(struct selection *selection); /* keeps the selector */
double selection_sum(const struct selection *selection);
/* Compares counters with `marks`, the highest values that they have shown, and then raises them to those, to
 * be the next marks. One that is new counts from the next page on, as its past is unknown. */
struct growth selection_advance(struct selection *counters, const struct selection *marks);

/* One page. Set the first three members, and zero the rest. */
struct exposition {
    struct selection *selections; /* borrowed; filled in */
    size_t selection_count;
    bool openmetrics; /* by its Content-Type, so that it must end with # EOF */

    struct buf partial; /* the start of a line whose end has not come */
    size_t size, line_number;
    bool at_eof; /* the last line was # EOF */
};

/* After an error, the selections mean nothing and the page can only be freed. */
bool exposition_feed(struct exposition *page, const char *bytes, size_t length, struct err *err);
bool exposition_finish(struct exposition *page, struct err *err);
void exposition_free(struct exposition *page);

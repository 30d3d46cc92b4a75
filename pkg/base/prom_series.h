/* Prometheus's spelling of a series, name{label="value"}, on a metrics page and in a selector alike. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/buf.h"
#include "base/err.h"

enum { PROM_LABELS_MAX = 128 };

struct prom_label {
    const char *name, *value; /* unescaped */
    bool negated;             /* written with != */
};

struct prom_series {
    const char *name;
    const struct prom_label *labels;
    size_t label_count;
};

/* How many of these bytes form a metric name that needs no quotes. */
size_t prom_name_length(const char *bytes, size_t length);

/* Reads the series at `*text`, and moves past it. A name outside the classic alphabet stands in quotes:
 * {"my.name", "my.label"="a"}. The result lives in `arena`. */
bool prom_series_read(struct prom_series *series, const char **text, struct arena *arena, struct err *err);

/* As in PromQL, a label that is absent has the empty value. */
bool prom_series_matches(const struct prom_series *series, const struct prom_series *selector);
/* Tells apart the series of one metric, in whatever order their labels stand. */
uint64_t prom_series_id(const struct prom_series *series);

/* Appends a label's value, with its quotes and escapes. */
void prom_put_quoted(struct buf *out, const char *text);

static inline const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

/* Prometheus's spelling of a series, name{label="value"}, on a metrics page and in a selector alike. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/err.h"

enum { SERIES_LABELS_MAX = 128 };

struct label {
    const char *name, *value; /* unescaped */
    bool negated;             /* written with != */
};

struct series {
    const char *name;
    const struct label *labels;
    size_t label_count;
};

/* How many of these bytes form a metric name that needs no quotes. */
size_t series_name_length(const char *bytes, size_t length);

/* Reads the series at `*text`, and moves past it. A name outside the classic alphabet stands in quotes:
 * {"my.name", "my.label"="a"}. The result lives in `arena`. */
bool series_read(struct series *series, const char **text, struct arena *arena, struct err *err);

/* As in PromQL, a label that is absent has the empty value. */
bool series_matches(const struct series *series, const struct series *selector);
/* Tells apart the series of one metric, in whatever order their labels stand. */
uint64_t series_id(const struct series *series);

static inline const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

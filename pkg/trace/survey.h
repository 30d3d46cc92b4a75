/* A look at the rows under a header, for what its titles do not tell. */
#pragma once

#include "trace/header.h"

struct column_survey {
    size_t numbers, texts;
    bool rate;        /* its cells have a unit such as req/s */
    bool varies;      /* they are not all the same */
    bool interleaved; /* its texts share a stretch of time, as the names of pods do, and phases do not */
};

struct survey {
    struct column_survey *columns; /* the caller frees it */
    bool repeats;                  /* two rows have the same time */
    bool polled;                   /* the rows come at a steady pace, as samples do and requests seldom */
};

/* Reads up to `limit` rows after the reader's, without moving it. With a column `label`, the times
 * are those of the first row's series. */
struct survey survey_rows(const struct csv_reader *at, const struct header *header,
                          const struct trace_options *options, size_t label, size_t limit);

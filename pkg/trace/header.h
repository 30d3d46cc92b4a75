/* The columns of a CSV trace, and the part that each plays. */
#pragma once

#include "trace/csv_reader.h"
#include "trace/recording.h"

#define NO_COLUMN SIZE_MAX

enum column_role {
    ROLE_NONE,
    ROLE_TIME,
    ROLE_DURATION,
    ROLE_VALUE, /* of a sample */
    ROLE_LABEL, /* tells the series of a sample */
    ROLE_SIGNAL,
};

struct column {
    char *title;
    enum column_role role;
    enum trace_signal signal;         /* of a value */
    const struct signal_spec *listed; /* of a ROLE_SIGNAL */
};

struct header {
    struct column *columns;
    size_t count;
    const char *text;              /* borrowed: the line, where it stands in the file */
    const struct trace_tool *tool; /* NULL if no known tool wrote it */
    size_t time, duration, filter; /* or NO_COLUMN; the tool chooses its rows by the filter */
    size_t running_count;          /* or NO_COLUMN; see running_count.h */
    size_t sampler, thread;        /* or NO_COLUMN; see sub_results.h */
    bool of_requests;
};

/* Takes the titles from the reader's row. */
void header_init(struct header *header, const struct csv_reader *reader);
void header_free(struct header *header);
/* The first column with one of these titles (see title_is), or NO_COLUMN. */
size_t header_find(const struct header *header, const char *names);
size_t header_count_role(const struct header *header, enum column_role role);
/* Accepts NO_COLUMN, and returns `column`. */
size_t header_assign(struct header *header, size_t column, enum column_role role);
/* Appends the first few titles, quoted, of the columns with this role. */
void header_put_titles(struct buf *out, const struct header *header, enum column_role role);

/* Whether the row is empty, or a comment. */
bool row_is_blank(const struct csv_reader *reader);
/* Whether the row is a header again, as where exports were joined or Grafana starts its next series. */
bool row_is_header(const struct csv_reader *reader, const struct header *header);

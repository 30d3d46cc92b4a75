/* The mistakes that were found in manifests, each with its file and line. */
#pragma once

#include <stdio.h>

#include "settings/settings.h"

struct remark {
    const char *file, *message;
    int line; /* 0 when it is about the whole file */
    enum finding finding;
    bool unreadable; /* it ended the reading of the file */
    struct remark *prev, *next;
};

/* Copies `message` into `arena`; `file` must outlive the list. */
struct remark *remarks_add(struct remark **list, struct arena *arena, const char *file, int line,
                           enum finding finding, const char *message);
/* Sorts by file and line, and drops repeats, such as a shared annotation gives for each component. */
void remarks_tidy(struct remark **list);

void remark_print(FILE *out, const struct remark *remark); /* "FILE:LINE: error: ..." */
void remark_put_json(struct buf *out, const struct remark *remark);

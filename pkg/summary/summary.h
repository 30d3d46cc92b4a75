/* The text in which a revision's history, and what its wait goal has learned, outlive the process.
 * docs/summary.md defines the format, which every later release must go on reading. */
#pragma once

#include "base/err.h"
#include "tracker/past.h"

struct summary {
    msec written; /* on the monotonic clock */
    struct past past;
    char *learned; /* owned; what the policy saved, or NULL */
};

/* `uid` is the PodAutoscaler's. The caller frees the text. */
char *summary_write(const struct past *past, const char *learned, const char *uid, const struct view *view);
/* Fails unless the whole text is valid, is about that PodAutoscaler, and was not written in the future.
 * Either way, the caller frees the summary. */
bool summary_read(struct summary *summary, const char *text, const char *uid, struct instant now,
                  struct err *err);
void summary_free(struct summary *summary);

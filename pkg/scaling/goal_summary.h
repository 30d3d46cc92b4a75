/* What the wait goal has learned, as one line of JSON, for another process or the next revision to start
 * from. It holds no point in time and nothing about the present load. */
#pragma once

#include "base/buf.h"
#include "scaling/goal_policy.h"

/* No summary is longer. Most are under 500 bytes. */
#define LONGEST_GOAL_SUMMARY 1200

void goal_summary_write(struct buf *out, const struct goal_state *goal);
/* Replaces all of `goal`. Returns false, and leaves it alone, unless the whole text is valid. */
bool goal_summary_read(struct goal_state *goal, const char *text);
/* Returns a new state that starts from the summary of `predecessor`. The caller frees it with free(). */
struct goal_state *goal_inherit(const struct goal_state *predecessor);

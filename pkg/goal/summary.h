/* What the wait goal has learned, as one line of JSON, for another process or the next revision to start
 * from. docs/summary.md defines it. */
#pragma once

#include "base/buf.h"
#include "goal/choice.h"

/* No summary is longer. Most are under 600 bytes. */
#define LONGEST_GOAL_SUMMARY 2400

/* As in struct policy. */
void goal_save(const void *state, struct buf *out);
bool goal_load(void *state, const char *text, struct instant now, bool own);

/* Traces that are tables in another spelling. Each becomes CSV with one row for each of its lines, under a
 * header, so that it is read by the same rules and errors name its own lines. */
#pragma once

#include "base/err.h"

/* Whether the text starts with several JSON objects: one after another, or in an array. */
bool is_json_lines(const char *text);
bool is_gatling_log(const char *text);

/* The caller frees each result. Keys are the columns, and those of inner objects are joined by dots. */
char *json_lines_to_csv(const char *text, struct err *err);
char *gatling_log_to_csv(const char *text, struct err *err);

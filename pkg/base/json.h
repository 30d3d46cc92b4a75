/* Reading cJSON trees: exact keys, null as absent, and a wrong type as absent too. */
#pragma once

#include <cjson/cJSON.h>
#include <stdint.h>
#include <stdio.h>

#include "base/buf.h"
#include "base/err.h"

/* Parses one whole document; trailing junk is an error. The caller frees it with cJSON_Delete. */
cJSON *json_parse(const char *text, size_t length, struct err *err);

/* JSON_AT(pod, "status", "podIP") is that member, or NULL. Every reader below accepts NULL. */
#define JSON_AT(json, ...) json_at(json, (const char *const[]){__VA_ARGS__, NULL})
const cJSON *json_at(const cJSON *json, const char *const *path);

const char *json_text(const cJSON *json); /* borrowed from the tree; "" when absent */
int64_t json_integer(const cJSON *json, int64_t absent);
int32_t json_int32(const cJSON *json, int32_t absent); /* saturates */

/* Adds a number that prints as digits; cJSON's own would print 10^15 as 1e+15. */
void json_add_integer(cJSON *object, const char *key, int64_t value);
void json_add_format(cJSON *object, const char *key, const char *format, ...) PRINTF_LIKE(3, 4);
/* Prints compactly and deletes the tree. The caller frees the text. */
char *json_finish(cJSON *json);
/* The same, into a buffer, or as one line of a file. */
void json_finish_into(struct buf *out, cJSON *json);
void json_finish_line(FILE *out, cJSON *json);

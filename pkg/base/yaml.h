/* YAML (and so JSON) files as people save them, read into cJSON trees. */
#pragma once

#include "base/json.h"

/* Returns an array of the non-empty documents, which the caller frees with cJSON_Delete. Anchors and merge
 * keys are expanded. Every scalar but null becomes a string, spelt as in the file. Errors name the line. */
cJSON *yaml_parse(const char *bytes, size_t length, struct err *err);
cJSON *yaml_read_file(const char *path, struct err *err); /* errors name the path too */

/* The line, from 1, of a node in such a tree; for a member, that of its key. 0 for NULL. */
int yaml_line(const cJSON *node);

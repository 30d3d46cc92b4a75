/* YAML and JSON files as kubectl reads them, into cJSON trees. */
#pragma once

#include "base/json.h"

/* Returns an array of the non-empty documents, which the caller frees with cJSON_Delete. JSON values may
 * follow each other with no --- between them. Anchors and merge keys are expanded, and of two values for one
 * key the later stays. Every scalar but null becomes a string, spelt as in the file. Errors name the path and
 * the line. */
cJSON *yaml_read_file(const char *path, struct err *err);

enum yaml_verdict {
    YAML_DOUBTFUL,   /* kubectl reads it, but perhaps not as it was meant */
    YAML_REFUSED,    /* good YAML that kubectl refuses in a manifest */
    YAML_UNREADABLE, /* the error that ends the reading; its line is 0 if it has none */
};

struct yaml_listener {
    void (*hear)(void *arg, enum yaml_verdict verdict, int line, const char *message);
    void *arg;
};

/* yaml_read_file, which also tells `listener` of all that is wrong. */
cJSON *yaml_review_file(const char *path, const struct yaml_listener *listener, struct err *err);

/* The line, from 1, of a node in such a tree; for a member, that of its key. 0 for NULL. */
int yaml_line(const cJSON *node);
/* Whether a scalar's spelling decides its type: it has neither quotes nor a tag that makes it text. */
bool yaml_is_bare(const cJSON *node);

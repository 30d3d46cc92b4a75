/* Makes one answer out of those of several replicas. */
#pragma once

#include "base/json.h"

/* Moves the revisions of `other` into `answer`, and deletes `other`. */
void answer_absorb(cJSON *answer, cJSON *other);
/* Leaves each revision once: with its owner's plan, and with what all replicas remember of it. They are in
 * the order of their names or, if they list waste, the most wasteful first, with sums for each namespace. */
void answer_settle(cJSON *answer);

/* Sorts the members of an array, which may be NULL. Equal ones keep their order. */
void json_sort(cJSON *array, int (*compare)(const cJSON *a, const cJSON *b));
int compare_times(const cJSON *a, const cJSON *b); /* of two entries of a history */

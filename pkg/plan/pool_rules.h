/* The rules for a member of a pool. */
#pragma once

#include "plan/bound.h"
#include "plan/words.h"

rule_fn floor_of_deploy, ceiling_of_pool;
words_fn put_pool;

/* It keeps only room that nobody needs, and its deadline runs on without any. */
bool is_failed_deploy(const struct facts *facts);
bool pool_allows_no_pod(const struct facts *facts);
/* The time spent waiting for room does not count against a start. LONG_AGO outside a pool. */
msec pool_wait_ended(const struct facts *facts);

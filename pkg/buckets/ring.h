/* Knative's consistent hash from keys to buckets. Replicas of either autoscaler must agree on it. */
#pragma once

enum { BUCKETS_MAX = 10 };

/* The index in `names`, which are distinct and in byte order, of the bucket that owns `key`. */
int ring_owner(const char *const *names, int count, const char *key);

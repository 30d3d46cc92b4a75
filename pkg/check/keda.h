/* The way over from the class hpa, as Knative's autoscaler-keda or autoscaler-hpa serves it, to signals. */
#pragma once

#include "base/buf.h"
#include "base/pairs.h"

/* Appends lines that say what to write in place of these annotations, and what has no translation. Appends
 * nothing for another class. */
void keda_put_way_over(struct buf *out, const char *class, struct pairs annotations);

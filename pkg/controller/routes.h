/* The index from each revision to the Routes that name it, directly or by its Configuration. */
#pragma once

#include "controller/state.h"

/* Each of these queues the subjects that the change bears on. */
void routes_route_changed(struct service_entry *service, bool annotations_changed);
void routes_revision_changed(struct entry *entry, const struct revision *old);
/* The revision's PodAutoscaler or Deployment changed. */
void routes_queue_dependants(struct entry *entry);

const struct service_bounds *routes_bounds(struct service_entry *service, msec wall);
/* What it borrows is valid until the cache next changes. */
struct standing routes_standing(const struct entry *entry, msec wall);

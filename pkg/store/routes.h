/* The index from each revision to the Routes that name it, directly or by its Configuration. */
#pragma once

#include "plan/routing.h"
#include "store/store.h"

/* Each of these queues the items that the change bears on. */
void routes_route_changed(struct store *store, struct service_state *service, bool annotations_changed);
void routes_revision_changed(struct store *store, struct revision_state *state, const struct revision *old);
/* The revision's PodAutoscaler or Deployment changed. */
void routes_queue_dependants(struct store *store, struct revision_state *state);

const struct service_bounds *routes_bounds(struct service_state *service, msec wall);
/* What it borrows is valid until the store next changes. */
struct route_state routes_state(const struct store *store, const struct revision_state *state, msec wall);

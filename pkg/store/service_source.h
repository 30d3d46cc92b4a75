/* Keeps each Service's settings current: from its Route, and from the revision that speaks for it. */
#pragma once

#include "store/store.h"

/* Reads them again if another revision now speaks, or if `edited` says that annotations changed. Returns
 * whether the Service's bounds may differ. The Route's links must be current. */
bool service_source_refresh(struct service_state *service, bool edited);

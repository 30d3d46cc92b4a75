/* Keeps the copies of kpad's conditions, on Revisions and Services, in step with the PodAutoscalers. */
#pragma once

#include "controller/state.h"

/* Each asks for a write if the object has drifted. */
void copies_sync_revision(struct entry *entry);
void copies_sync_service(struct service_entry *service);

/* Mirrors kpad's conditions from the PodAutoscalers to their Revisions and Services. */
#pragma once

#include "apply/writer.h"

/* Each asks for a write if the object has drifted. */
void mirror_sync_revision(struct writer *writer, struct revision_state *state);
void mirror_sync_service(struct writer *writer, const struct store *store, struct service_state *service);

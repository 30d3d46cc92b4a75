/* Answers `kpad explain`: GET /explain for all revisions, /explain/NAME or /explain/NAMESPACE/NAME for those
 * of that name or of that Service. */
#pragma once

#include "net/page_server.h"

/* `arg` is the controller. */
page_fn explain_render;

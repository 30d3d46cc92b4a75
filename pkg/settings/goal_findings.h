/* Annotations that a wait goal leaves with no effect. */
#pragma once

#include "settings/settings.h"

void goal_check(const struct settings *settings, struct pairs annotations, const struct findings *findings);

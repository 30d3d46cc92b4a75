/* Lists of signals that are valid, but hardly what their author meant. */
#pragma once

#include "settings/settings.h"

void signals_check(struct pairs annotations, const struct findings *findings);

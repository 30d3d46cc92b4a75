/* What an object holds that only kpad understands. Both functions print a line for each thing found. */
#pragma once

#include "knative/objects.h"

/* The user's settings that stock would ignore or refuse. Returns how many there are. */
int leftovers_list_settings(const struct object *object);
/* What kpad wrote. Returns a merge patch that removes it, for the caller to free, or NULL. */
char *leftovers_list_marks(const struct object *object);

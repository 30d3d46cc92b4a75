/* The largest of the pod counts noted since some time. */
#pragma once

#include <stddef.h>

#include "base/times.h"

struct mark {
    int32_t pods;
    msec at;
};

/* A zeroed peak is empty. */
struct peak {
    struct mark *marks; /* owned; oldest and largest first, as no other can become the peak */
    uint16_t count, capacity;
};

void peak_free(struct peak *peak);
void peak_note(struct peak *peak, struct mark mark);
/* Forgets all marks up to and including `until`, but for the latest, and returns the largest that is left.
 * The peak must not be empty. */
struct mark peak_after(struct peak *peak, msec until);

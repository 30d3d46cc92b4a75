#include "load/peak.h"

#include <stdlib.h>
#include <string.h>

#include "base/mem.h"

#define MARKS_LIMIT 1024

void peak_free(struct peak *peak)
{
    free(peak->marks);
    *peak = (struct peak){0};
}

void peak_note(struct peak *peak, struct mark mark)
{
    while (peak->count > 0 && peak->marks[peak->count - 1].pods <= mark.pods)
        peak->count--;
    if (peak->count == MARKS_LIMIT) {
        peak->marks[peak->count - 1].at = mark.at; /* errs towards more pods */
        return;
    }
    if (peak->count == peak->capacity) {
        peak->capacity = (uint16_t)MAX(2, 2 * peak->capacity);
        peak->marks = xrealloc(peak->marks, peak->capacity, sizeof *peak->marks);
    }
    peak->marks[peak->count++] = mark;
}

struct mark peak_after(struct peak *peak, msec until)
{
    uint16_t expired = 0;

    while (expired + 1 < peak->count && peak->marks[expired].at <= until)
        expired++;
    peak->count -= expired;
    memmove(peak->marks, peak->marks + expired, peak->count * sizeof *peak->marks);
    return peak->marks[0];
}

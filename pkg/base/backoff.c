#include "base/backoff.h"

#include "base/mem.h"

msec backoff_delay(unsigned failures, msec first, msec longest)
{
    msec delay = first;
    while (failures-- > 1 && delay < longest)
        delay *= 2;
    delay = MIN(delay, longest);
    return delay + random() % (delay / 2 + 1);
}

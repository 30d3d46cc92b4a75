#include "base/clock.h"

#include <time.h>

static msec read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec / 1000000;
}

/* CLOCK_BOOTTIME also counts a suspended machine's time, during which Leases run out. */
msec clock_mono(void)
{
    return read_clock(CLOCK_BOOTTIME);
}

double clock_mono_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

msec clock_wall(void)
{
    return read_clock(CLOCK_REALTIME);
}

struct instant clock_now(void)
{
    return (struct instant){clock_mono(), clock_wall()};
}

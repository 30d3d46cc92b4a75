/* The only place that reads the clocks. (libev's ev_now() is wall time, and jumps.) */
#pragma once

#include "base/times.h"

msec clock_mono(void);
double clock_mono_seconds(void); /* for measurements finer than a millisecond */
msec clock_wall(void);
struct instant clock_now(void);

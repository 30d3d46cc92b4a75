#include "base/quantity.h"

#include <math.h>

#include "base/mem.h"

bool parse_quantity(const char *text, double *value)
{
    /* Dividing keeps 700m equal to 0.7, which multiplying by 0.001 would not. */
    static const struct {
        const char *suffix;
        double times, over;
    } units[] = {{"", 1, 1},        {"n", 1, 1e9},     {"u", 1, 1e6},     {"m", 1, 1e3},
                 {"k", 1e3, 1},     {"M", 1e6, 1},     {"G", 1e9, 1},     {"T", 1e12, 1},
                 {"P", 1e15, 1},    {"E", 1e18, 1},    {"Ki", 0x1p10, 1}, {"Mi", 0x1p20, 1},
                 {"Gi", 0x1p30, 1}, {"Ti", 0x1p40, 1}, {"Pi", 0x1p50, 1}, {"Ei", 0x1p60, 1}};
    char *suffix;
    double number = strtod(text, &suffix);

    /* strtod also takes leading space, hex, and words such as "inf". */
    if (suffix == text || suffix > text + strspn(text, "0123456789+-.eE"))
        return false;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (streq(suffix, units[i].suffix)) {
            *value = number * units[i].times / units[i].over;
            return isfinite(*value);
        }
    }
    return false;
}

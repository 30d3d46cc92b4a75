/* TZif files. */
#include "settings/zone.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct zone *zone = zone_parse(data, size);

    for (int64_t time = 0; zone && time < 4000000000; time += 333333333)
        assert(zone_local_time(zone, zone_first_moment(zone, time)) >= time);
    zone_free(zone);
    return 0;
}

/* A batch gives the same reports whole as byte by byte, and only sound loads come out. */
#include "stats/wire.h"

#include <math.h>

#include "base/hash.h"
#include "fuzz.h"

static void received(void *arg, const struct report *report)
{
    uint8_t again[WIRE_ENTRY_MAX];
    uint64_t *digest = arg;

    assert(isfinite(report->concurrency) && report->concurrency >= 0 && isfinite(report->requests) &&
           report->requests >= 0);
    assert(wire_encode_report(report, again) > 0);
    *digest = fnv1a(*digest, report->key);
}

static uint64_t read_in_pieces(const uint8_t *data, size_t size, size_t piece)
{
    uint64_t digest = FNV_BASIS;
    struct report_drops drops = {0};
    struct batch_reader reader = {.received = received, .arg = &digest, .drops = &drops};

    for (size_t at = 0; at < size; at += piece)
        batch_read(&reader, data + at, MIN(piece, size - at));
    batch_end(&reader);
    return digest;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct pod_stat stat;

    assert(read_in_pieces(data, size, size) == read_in_pieces(data, size, 1));
    if (wire_decode_stat(&stat, data, size))
        assert(isfinite(stat.load.concurrency) && stat.load.concurrency >= 0);
    return 0;
}

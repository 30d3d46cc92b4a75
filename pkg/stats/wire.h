/* Knative's protobuf messages, checked on the way in. Decoding allocates nothing. */
#pragma once

#include "base/buf.h"
#include "stats/report.h"

struct queue_load {
    double concurrency, proxied_concurrency, requests, proxied_requests;
};

/* A queue-proxy's answer. */
struct pod_stat {
    struct queue_load load; /* finite and not negative */
    uint64_t pod;           /* a hash of its name */
    double uptime_seconds;
};

bool wire_decode_stat(struct pod_stat *stat, const void *bytes, size_t length);

/* Takes batches of reports in pieces of any size, and keeps at most one entry's bytes between them.
 * Set the first three members, and zero the rest. */
struct batch_reader {
    report_fn *received;
    void *arg;
    struct report_drops *drops;

    enum { BATCH_TAG, BATCH_LENGTH, BATCH_NUMBER, BATCH_ENTRY, BATCH_SKIP, BATCH_BROKEN } expecting;
    bool in_entries;     /* the field being read is the list of entries, and not an unknown one */
    unsigned shift;      /* bits of `number` so far */
    uint64_t number;     /* the varint being read */
    uint64_t remaining;  /* of an entry, or of what is skipped */
    struct buf gathered; /* of an entry that came in pieces */
};

void batch_read(struct batch_reader *reader, const uint8_t *bytes, size_t length);
void batch_end(struct batch_reader *reader); /* frees what it kept, and is ready for the next batch */

enum { WIRE_ENTRY_MAX = 1024 }; /* the longest names make about 650 bytes */

/* A batch of one report, which must have valid names. Returns its length. */
size_t wire_encode_report(const struct report *report, uint8_t bytes[static WIRE_ENTRY_MAX]);

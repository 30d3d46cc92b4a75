#include "stats/wire.h"

#include <assert.h>
#include <stdalign.h>

#include "base/hash.h"
#include "stats/wire.pb-c.h"

enum { NAMESPACE_MAX = 63, OBJECT_NAME_MAX = 253 };
enum { TYPE_VARINT = 0, TYPE_64_BIT = 1, TYPE_DELIMITED = 2, TYPE_32_BIT = 5, ENTRIES_FIELD = 1 };
#define LOAD_MAX 1e9
#define TIMESTAMP_MAX 253402300799 /* the end of the year 9999 */

/* protobuf-c's memory for one small message. A message that needs more fails to decode. */
struct scratch {
    ProtobufCAllocator allocator;
    size_t used;
    alignas(max_align_t) char bytes[8192];
};

static void *scratch_alloc(void *arg, size_t size)
{
    struct scratch *scratch = arg;
    if (size > sizeof scratch->bytes - scratch->used)
        return NULL;
    void *memory = scratch->bytes + scratch->used;
    scratch->used += roundup(size, alignof(max_align_t));
    return memory;
}

static void scratch_release(void *arg UNUSED, void *memory UNUSED)
{
}

static ProtobufCAllocator *scratch_init(struct scratch *scratch)
{
    scratch->allocator = (ProtobufCAllocator){scratch_alloc, scratch_release, scratch};
    scratch->used = 0;
    return &scratch->allocator;
}

static bool is_load(double value)
{
    return value >= 0 && value <= LOAD_MAX; /* which NaN is not */
}

static bool has_valid_loads(const Wire__Stat *stat)
{
    return is_load(stat->concurrency) && is_load(stat->proxied_concurrency) && is_load(stat->requests) &&
           is_load(stat->proxied_requests);
}

bool wire_decode_stat(struct pod_stat *stat, const void *bytes, size_t length)
{
    struct scratch scratch;
    const Wire__Stat *wire = wire__stat__unpack(scratch_init(&scratch), length, bytes);
    if (!wire || !has_valid_loads(wire))
        return false;
    *stat = (struct pod_stat){
        .load = {wire->concurrency, wire->proxied_concurrency, wire->requests, wire->proxied_requests},
        .pod = fnv1a(FNV_BASIS, wire->pod),
        .uptime_seconds = wire->uptime_seconds};
    return true;
}

static bool is_alphanumeric(uint8_t c)
{
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');
}

/* RFC 1123 as Kubernetes applies it: labels, which start and end with a letter or digit, between dots. */
static bool is_object_name(ProtobufCBinaryData name)
{
    if (!name.len || name.len > OBJECT_NAME_MAX)
        return false;
    for (size_t i = 0; i < name.len; i++) {
        uint8_t c = name.data[i];
        bool at_edge = i == 0 || i == name.len - 1 || name.data[i - 1] == '.' || name.data[i + 1] == '.';
        if (!is_alphanumeric(c) && (at_edge || (c != '-' && c != '.')))
            return false;
    }
    return true;
}

static bool is_namespace(ProtobufCBinaryData name)
{
    return name.len <= NAMESPACE_MAX && is_object_name(name) && !memchr(name.data, '.', name.len);
}

static ProtobufCBinaryData as_bytes(const char *text)
{
    return (ProtobufCBinaryData){strlen(text), (uint8_t *)text};
}

static bool is_well_formed(const Wire__Entry *entry)
{
    return entry && entry->stat && is_namespace(entry->revision_namespace) &&
           is_object_name(entry->revision_name) &&
           (!*entry->stat->pod || is_object_name(as_bytes(entry->stat->pod))) &&
           entry->stat->timestamp >= 0 && entry->stat->timestamp <= TIMESTAMP_MAX;
}

/* Returns where the NUL is. */
static char *put_name(char *at, ProtobufCBinaryData name)
{
    char *end = mempcpy(at, name.data, name.len);
    *end = '\0';
    return end;
}

static void deliver(struct batch_reader *reader, const uint8_t *bytes, size_t length)
{
    struct scratch scratch;
    const Wire__Entry *entry = wire__entry__unpack(scratch_init(&scratch), length, bytes);
    if (!is_well_formed(entry)) {
        reader->drops->by_reason[DROP_MALFORMED]++;
        return;
    }
    const Wire__Stat *stat = entry->stat;
    if (!has_valid_loads(stat)) {
        reader->drops->by_reason[DROP_INVALID_LOAD]++;
        return;
    }
    char namespace[NAMESPACE_MAX + 1], key[sizeof namespace + OBJECT_NAME_MAX + 1];
    put_name(namespace, entry->revision_namespace);
    char *name = stpcpy(put_name(key, entry->revision_namespace), "/");
    put_name(name, entry->revision_name);
    const struct report report = {.namespace = namespace,
                                  .name = name,
                                  .key = key,
                                  .sender = stat->pod,
                                  .concurrency = MAX(stat->concurrency - stat->proxied_concurrency, 0),
                                  .requests = MAX(stat->requests - stat->proxied_requests, 0),
                                  .timestamp = stat->timestamp};
    reader->received(reader->arg, &report);
}

/* The list of entries is walked here. protobuf-c would need the whole batch, and many times its size. */

static void skip(struct batch_reader *reader, uint64_t length)
{
    reader->remaining = length;
    reader->expecting = length ? BATCH_SKIP : BATCH_TAG;
}

static void take_tag(struct batch_reader *reader, uint64_t tag)
{
    uint64_t field = tag >> 3, type = tag & 7;
    reader->in_entries = field == ENTRIES_FIELD;
    reader->expecting = BATCH_BROKEN;
    if (field == 0 || (reader->in_entries && type != TYPE_DELIMITED))
        return;
    if (type == TYPE_DELIMITED)
        reader->expecting = BATCH_LENGTH;
    else if (type == TYPE_VARINT)
        reader->expecting = BATCH_NUMBER;
    else if (type == TYPE_64_BIT || type == TYPE_32_BIT)
        skip(reader, type == TYPE_64_BIT ? 8 : 4);
}

static void take_length(struct batch_reader *reader, uint64_t length)
{
    skip(reader, length);
    if (!reader->in_entries)
        return;
    if (length && length <= WIRE_ENTRY_MAX)
        reader->expecting = BATCH_ENTRY;
    else
        reader->drops->by_reason[DROP_MALFORMED]++;
}

static void take_varint_byte(struct batch_reader *reader, uint8_t byte)
{
    reader->number |= (uint64_t)(byte & 0x7f) << reader->shift;
    if (byte & 0x80) {
        reader->shift += 7;
        if (reader->shift >= 64)
            reader->expecting = BATCH_BROKEN;
        return;
    }
    uint64_t number = reader->number;
    reader->number = reader->shift = 0;
    if (reader->expecting == BATCH_TAG)
        take_tag(reader, number);
    else if (reader->expecting == BATCH_LENGTH)
        take_length(reader, number);
    else
        reader->expecting = BATCH_TAG;
}

static void take_entry_bytes(struct batch_reader *reader, const uint8_t *bytes, size_t length)
{
    struct buf *gathered = &reader->gathered;
    bool last = length == reader->remaining;
    if (last && !gathered->length) {
        deliver(reader, bytes, length);
        return;
    }
    buf_append(gathered, bytes, length);
    if (last) {
        deliver(reader, (const uint8_t *)gathered->data, gathered->length);
        buf_clear(gathered);
    }
}

void batch_read(struct batch_reader *reader, const uint8_t *bytes, size_t length)
{
    for (size_t at = 0; at < length && reader->expecting != BATCH_BROKEN;) {
        if (reader->expecting != BATCH_ENTRY && reader->expecting != BATCH_SKIP) {
            take_varint_byte(reader, bytes[at++]);
            continue;
        }
        size_t taken = MIN(length - at, reader->remaining);
        if (reader->expecting == BATCH_ENTRY)
            take_entry_bytes(reader, bytes + at, taken);
        at += taken;
        reader->remaining -= taken;
        if (!reader->remaining)
            reader->expecting = BATCH_TAG;
    }
}

void batch_end(struct batch_reader *reader)
{
    if (reader->expecting != BATCH_TAG || reader->shift)
        reader->drops->by_reason[DROP_MALFORMED]++;
    buf_free(&reader->gathered);
    *reader = (struct batch_reader){.received = reader->received, .arg = reader->arg, .drops = reader->drops};
}

size_t wire_encode_report(const struct report *report, uint8_t bytes[static WIRE_ENTRY_MAX])
{
    Wire__Stat stat = WIRE__STAT__INIT;
    stat.pod = (char *)report->sender;
    stat.concurrency = report->concurrency;
    stat.requests = report->requests;
    stat.timestamp = report->timestamp;
    Wire__Entry entry = WIRE__ENTRY__INIT, *entries = &entry;
    entry.revision_namespace = as_bytes(report->namespace);
    entry.revision_name = as_bytes(report->name);
    entry.stat = &stat;
    Wire__Batch batch = WIRE__BATCH__INIT;
    batch.n_entries = 1;
    batch.entries = &entries;
    assert(wire__batch__get_packed_size(&batch) <= WIRE_ENTRY_MAX);
    return wire__batch__pack(&batch, bytes);
}

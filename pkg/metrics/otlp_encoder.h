/* Packs metrics into the bodies of OTLP requests. No I/O. */
#pragma once

#include "base/buf.h"
#include "base/times.h"
#include "observe/metric_sink.h"

struct otlp_encoder {
    struct metric_sink sink;
    msec started, now; /* on the wall clock: when the counters were zero, and the time of the points */
    struct metric_family family;
    struct buf point, series, metrics; /* packed: the last point, the family's so far, earlier families */
};

void otlp_encoder_init(struct otlp_encoder *encoder, msec started, msec now);
void otlp_encoder_free(struct otlp_encoder *encoder);
/* Of the points that were put since the last request, in bytes. */
size_t otlp_encoder_size(const struct otlp_encoder *encoder);
/* Appends a request with those points. More points of the same family may follow, for the next request. */
void otlp_encoder_take(struct otlp_encoder *encoder, struct pairs resource, struct buf *body);

/* Appends what a receiver's protobuf answer says about points that it did not take, if anything. */
void otlp_put_complaint(struct buf *out, const struct buf *answer, bool succeeded);

/* Small HTTP/1 messages. Parsing keeps no state: after more bytes arrive, parse them all again. That is cheap
 * at this size, and a message that arrives whole needs no memory. */
#pragma once

#include "base/buf.h"

enum { HTTP_MESSAGE_MAX = 16 << 10, HTTP_HEADERS_MAX = 64, HTTP_BODY_MAX = 1024 };

/* Part of the bytes that were parsed, without a NUL. */
struct span {
    const char *data;
    size_t length;
};

struct http_message {
    const char *method; /* of a request */
    struct span target; /* of a request */
    int status;         /* of a response */
    bool before_1_1, keep_alive;
    bool upgrade;     /* it has both Upgrade and Connection: upgrade */
    struct span rest; /* what follows the message */
    size_t header_count, body_length;
    struct {
        struct span name, value;
    } headers[HTTP_HEADERS_MAX];
    char body[HTTP_BODY_MAX]; /* its start, if `body_cut` */
    bool body_cut;
};

enum http_parsed { HTTP_COMPLETE, HTTP_INCOMPLETE, HTTP_MALFORMED, HTTP_TOO_LARGE };

enum http_parsed http_parse_request(struct http_message *request, const char *bytes, size_t length);
/* `ended` says that the peer has closed, which completes a body that has no stated length. */
enum http_parsed http_parse_response(struct http_message *response, const char *bytes, size_t length,
                                     bool ended);

/* A response whose body may be large, and is handed on as it comes. Each callback may refuse the rest. */
struct http_stream_handler {
    bool (*head)(void *arg, const struct http_message *response);
    bool (*body)(void *arg, const char *bytes, size_t length); /* without the framing of chunks */
};

struct http_stream *http_stream_new(const struct http_stream_handler *handler, void *arg);
void http_stream_free(struct http_stream *stream);  /* accepts NULL */
void http_stream_reset(struct http_stream *stream); /* before each response */
/* Takes only the new bytes; none says that the peer has closed. A refusal is HTTP_MALFORMED. The complete
 * response has neither headers nor body. */
enum http_parsed http_stream_feed(struct http_stream *stream, struct http_message *response,
                                  const char *bytes, size_t length);

struct span http_header(const struct http_message *message, const char *name); /* empty when absent */
bool span_is(struct span span, const char *text);                              /* in any case */
bool span_starts(struct span span, const char *prefix);

/* The status line and "Connection: close". The caller adds other headers, and the empty line. */
void http_put_status(struct buf *out, int status);
/* A whole response in plain text. */
void http_put_response(struct buf *out, int status, const char *text);

/* The only file that knows http-parser. */
#include "net/http.h"

#include <http_parser.h>
#include <strings.h>

static int on_target(http_parser *parser, const char *at, size_t length)
{
    struct http_message *message = parser->data;
    message->target = (struct span){at, length};
    return 0;
}

static int on_header_name(http_parser *parser, const char *at, size_t length)
{
    struct http_message *message = parser->data;
    if (message->header_count == HTTP_HEADERS_MAX)
        return -1;
    message->headers[message->header_count].name = (struct span){at, length};
    message->headers[message->header_count++].value = (struct span){"", 0};
    return 0;
}

static int on_header_value(http_parser *parser, const char *at, size_t length)
{
    struct http_message *message = parser->data;
    while (length && (at[length - 1] == ' ' || at[length - 1] == '\t'))
        length--;
    if (message->header_count)
        message->headers[message->header_count - 1].value = (struct span){at, length};
    return 0;
}

static int on_body(http_parser *parser, const char *at, size_t length)
{
    struct http_message *message = parser->data;
    size_t taken = MIN(length, HTTP_BODY_MAX - message->body_length);
    memcpy(message->body + message->body_length, at, taken);
    message->body_length += taken;
    message->body_cut |= taken < length;
    return 0;
}

static int on_complete(http_parser *parser)
{
    struct http_message *message = parser->data;
    message->method = http_method_str(parser->method);
    message->status = parser->status_code;
    message->before_1_1 = parser->http_major < 1 || (parser->http_major == 1 && parser->http_minor == 0);
    message->keep_alive = http_should_keep_alive(parser);
    message->upgrade = parser->upgrade;
    http_parser_pause(parser, 1); /* which stops it here, and tells parse() so */
    return 0;
}

static enum http_parsed outcome(const http_parser *parser)
{
    switch (parser->http_errno) {
    case HPE_PAUSED:
        return HTTP_COMPLETE;
    case HPE_OK:
    case HPE_INVALID_EOF_STATE:
        return HTTP_INCOMPLETE;
    case HPE_CB_header_field:
        return HTTP_TOO_LARGE;
    default:
        return HTTP_MALFORMED;
    }
}

static enum http_parsed parse(struct http_message *message, enum http_parser_type type, const char *bytes,
                              size_t length, bool ended)
{
    static const http_parser_settings settings = {.on_url = on_target,
                                                  .on_header_field = on_header_name,
                                                  .on_header_value = on_header_value,
                                                  .on_body = on_body,
                                                  .on_message_complete = on_complete};
    http_parser parser;
    http_parser_init(&parser, type);
    parser.data = message;
    message->target = (struct span){"", 0};
    message->header_count = message->body_length = 0;
    message->body_cut = false;

    size_t used = http_parser_execute(&parser, &settings, bytes, MIN(length, HTTP_MESSAGE_MAX));
    if (parser.http_errno == HPE_OK && length >= HTTP_MESSAGE_MAX)
        return HTTP_TOO_LARGE;
    if (parser.http_errno == HPE_OK && ended)
        http_parser_execute(&parser, &settings, bytes, 0);
    message->rest = (struct span){bytes + used, length - used};
    return outcome(&parser);
}

enum http_parsed http_parse_request(struct http_message *request, const char *bytes, size_t length)
{
    return parse(request, HTTP_REQUEST, bytes, length, false);
}

enum http_parsed http_parse_response(struct http_message *response, const char *bytes, size_t length,
                                     bool ended)
{
    return parse(response, HTTP_RESPONSE, bytes, length, ended);
}

struct http_stream {
    http_parser parser;
    const struct http_stream_handler *handler;
    void *arg;
    struct buf head; /* parsed again from its start until it is whole, so that no header comes in pieces */
    bool in_body;
};

static int on_stream_head(http_parser *parser)
{
    struct http_stream *stream = CONTAINER_OF(parser, struct http_stream, parser);
    struct http_message *response = parser->data;
    response->status = parser->status_code;
    stream->in_body = true;
    return stream->handler->head(stream->arg, response) ? 0 : -1;
}

static int on_stream_body(http_parser *parser, const char *at, size_t length)
{
    struct http_stream *stream = CONTAINER_OF(parser, struct http_stream, parser);
    return stream->handler->body(stream->arg, at, length) ? 0 : -1;
}

struct http_stream *http_stream_new(const struct http_stream_handler *handler, void *arg)
{
    struct http_stream *stream = xcalloc(1, sizeof *stream);
    *stream = (struct http_stream){.handler = handler, .arg = arg};
    return stream;
}

void http_stream_reset(struct http_stream *stream)
{
    buf_free(&stream->head);
    stream->in_body = false;
}

void http_stream_free(struct http_stream *stream)
{
    if (stream)
        http_stream_reset(stream);
    free(stream);
}

enum http_parsed http_stream_feed(struct http_stream *stream, struct http_message *response,
                                  const char *bytes, size_t length)
{
    static const http_parser_settings settings = {.on_header_field = on_header_name,
                                                  .on_header_value = on_header_value,
                                                  .on_headers_complete = on_stream_head,
                                                  .on_body = on_stream_body,
                                                  .on_message_complete = on_complete};
    const char *end = bytes + length;
    if (!stream->in_body) {
        buf_append(&stream->head, bytes, length);
        bytes = buf_text(&stream->head);
        length = stream->head.length;
        http_parser_init(&stream->parser, HTTP_RESPONSE);
    }
    stream->parser.data = response;
    response->header_count = response->body_length = 0;

    size_t unused = length - http_parser_execute(&stream->parser, &settings, bytes, length);
    enum http_parsed parsed = outcome(&stream->parser);
    response->header_count = 0;
    if (parsed == HTTP_COMPLETE)
        response->rest = (struct span){end - unused, unused};
    if (stream->in_body)
        buf_free(&stream->head);
    return parsed == HTTP_INCOMPLETE && stream->head.length >= HTTP_MESSAGE_MAX ? HTTP_TOO_LARGE : parsed;
}

struct span http_header(const struct http_message *message, const char *name)
{
    for (size_t i = 0; i < message->header_count; i++) {
        if (span_is(message->headers[i].name, name))
            return message->headers[i].value;
    }
    return (struct span){"", 0};
}

bool span_is(struct span span, const char *text)
{
    return span.length == strlen(text) && strncasecmp(span.data, text, span.length) == 0;
}

bool span_starts(struct span span, const char *prefix)
{
    return span.length >= strlen(prefix) && memcmp(span.data, prefix, strlen(prefix)) == 0;
}

void http_put_status(struct buf *out, int status)
{
    buf_printf(out, "HTTP/1.1 %d %s\r\nConnection: close\r\n", status, http_status_str(status));
}

void http_put_response(struct buf *out, int status, const char *text)
{
    http_put_status(out, status);
    buf_printf(out, "Content-Type: text/plain; charset=utf-8\r\nContent-Length: %zu\r\n\r\n%s", strlen(text),
               text);
}

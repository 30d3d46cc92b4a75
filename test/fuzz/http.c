/* HTTP messages, and the host and port of a flag. */
#include "net/http.h"

#include "fuzz.h"
#include "net/host_port.h"
#include "net/websocket.h"

static bool any_head(void *body UNUSED, const struct http_message *response)
{
    return http_header(response, "Content-Type").length < 100;
}

static bool keep_body(void *body, const char *bytes, size_t length)
{
    return buf_append(body, bytes, length);
}

/* The body of the response that comes in pieces of that size. */
static struct buf stream_body(const uint8_t *data, size_t size, size_t piece, enum http_parsed *parsed)
{
    static const struct http_stream_handler handler = {any_head, keep_body};
    struct buf body = {0};
    struct http_stream *stream = http_stream_new(&handler, &body);
    struct http_message response;

    *parsed = HTTP_INCOMPLETE;
    for (size_t at = 0; at < size && *parsed == HTTP_INCOMPLETE; at += piece)
        *parsed = http_stream_feed(stream, &response, (const char *)data + at, MIN(piece, size - at));
    http_stream_free(stream);
    return body;
}

static void compare_streams(const uint8_t *data, size_t size)
{
    enum http_parsed at_once, in_pieces;
    struct buf whole = stream_body(data, size, size, &at_once),
               pieced = stream_body(data, size, 7, &in_pieces);

    if (at_once == HTTP_COMPLETE && in_pieces == HTTP_COMPLETE)
        assert(whole.length == pieced.length &&
               memcmp(buf_text(&whole), buf_text(&pieced), whole.length) == 0);
    buf_free(&whole);
    buf_free(&pieced);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct http_message message;
    struct host_port address;
    struct err err;
    char *text = as_text(data, size);

    if (http_parse_request(&message, (const char *)data, size) == HTTP_COMPLETE) {
        assert(message.header_count <= HTTP_HEADERS_MAX && message.rest.length <= size);
        if (websocket_is_handshake(&message))
            assert(*websocket_answer(http_header(&message, "Sec-WebSocket-Key")).text);
    }
    if (http_parse_response(&message, (const char *)data, size, size % 2) == HTTP_COMPLETE)
        assert(message.body_length <= HTTP_BODY_MAX);
    compare_streams(data, size);
    if (host_port_parse(&address, text, &err))
        assert(address.port > 0 && address.port <= UINT16_MAX);
    free(text);
    return 0;
}

/* HTTP messages, and the host and port of a flag. */
#include "net/http.h"

#include "fuzz.h"
#include "net/host_port.h"
#include "net/websocket.h"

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
    if (host_port_parse(&address, text, &err))
        assert(address.port > 0 && address.port <= UINT16_MAX);
    free(text);
    return 0;
}

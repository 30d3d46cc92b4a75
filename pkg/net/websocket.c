#include "net/websocket.h"

#include <netinet/tcp.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <unistd.h>
#include <wslay/wslay.h>

#include "net/socket.h"
#include "net/watcher.h"

enum {
    MESSAGE_MAX = 16 << 20,
    BYTES_PER_TURN = 16 << 10, /* then other connections get theirs */
    TICKS_OF_PATIENCE = 3,
    KEY_BYTES = 16,
    KEY_LENGTH = 24,
};

struct websocket {
    struct ev_loop *loop;
    const struct websocket_options *options;
    void *arg;
    wslay_event_context_ptr wslay;
    ev_io io;
    ev_timer tick;
    struct buf unread, backlog;
    size_t allowance; /* what may still be read in this turn */
    uint64_t message_length;
    bool binary_message, binary_frame; /* a control frame may come in mid-message */
    int silent_ticks;
    const char *failure;
};

static ssize_t wslay_reads(wslay_event_context_ptr wslay, uint8_t *bytes, size_t room, int flags UNUSED,
                           void *arg)
{
    struct websocket *websocket = arg;
    if (websocket->unread.length) {
        size_t length = MIN(room, websocket->unread.length);
        memcpy(bytes, websocket->unread.data, length);
        buf_consume(&websocket->unread, length);
        if (!websocket->unread.length)
            buf_free(&websocket->unread);
        return (ssize_t)length;
    }
    if (websocket->allowance) {
        size_t wanted = MIN(room, websocket->allowance);
        ssize_t length = recv(websocket->io.fd, bytes, wanted, 0);
        if (length > 0) {
            websocket->allowance = (size_t)length < wanted ? 0 : websocket->allowance - wanted;
            websocket->silent_ticks = 0;
            return length;
        }
        if (length == 0 || !would_block())
            websocket->failure = length ? strerror(errno) : "the peer hung up";
    }
    wslay_event_set_error(wslay, WSLAY_ERR_WOULDBLOCK);
    return -1;
}

/* Gathering frames here makes one send() of many. */
static ssize_t wslay_writes(wslay_event_context_ptr wslay, const uint8_t *bytes, size_t length,
                            int flags UNUSED, void *arg)
{
    struct websocket *websocket = arg;
    if (buf_append(&websocket->backlog, bytes, length))
        return (ssize_t)length;
    wslay_event_set_error(wslay, WSLAY_ERR_CALLBACK_FAILURE);
    return -1;
}

static int wslay_masks(wslay_event_context_ptr wslay UNUSED, uint8_t *mask, size_t length, void *arg UNUSED)
{
    arc4random_buf(mask, length);
    return 0;
}

static void on_frame(wslay_event_context_ptr wslay, const struct wslay_event_on_frame_recv_start_arg *frame,
                     void *arg)
{
    struct websocket *websocket = arg;
    websocket->binary_frame = false;
    if (wslay_is_ctrl_frame(frame->opcode))
        return;
    if (frame->opcode != WSLAY_CONTINUATION_FRAME) {
        websocket->binary_message = frame->opcode == WSLAY_BINARY_FRAME;
        websocket->message_length = 0;
    }
    websocket->message_length += frame->payload_length;
    if (websocket->message_length > MESSAGE_MAX) { /* wslay's own limit sees only single frames */
        wslay_event_queue_close(wslay, WSLAY_CODE_MESSAGE_TOO_BIG, NULL, 0);
        wslay_event_shutdown_read(wslay);
        websocket->binary_message = false;
    }
    websocket->binary_frame = websocket->binary_message;
}

static void on_piece(wslay_event_context_ptr wslay UNUSED,
                     const struct wslay_event_on_frame_recv_chunk_arg *piece, void *arg)
{
    struct websocket *websocket = arg;
    if (websocket->binary_frame && websocket->options->data)
        websocket->options->data(websocket->arg, piece->data, piece->data_length);
}

static void on_message(wslay_event_context_ptr wslay UNUSED,
                       const struct wslay_event_on_msg_recv_arg *message, void *arg)
{
    struct websocket *websocket = arg;
    if (message->opcode == WSLAY_BINARY_FRAME && websocket->options->message_end)
        websocket->options->message_end(websocket->arg);
    else if (message->opcode == WSLAY_PING && websocket->options->pinged)
        websocket->options->pinged(websocket->arg);
}

static void frame_queued(struct websocket *websocket)
{
    if (wslay_event_send(websocket->wslay) != 0)
        websocket->failure = "the peer does not read what it is sent";
}

static void flush(struct websocket *websocket)
{
    frame_queued(websocket);
    if (!websocket->backlog.length)
        return;
    ssize_t sent = send(websocket->io.fd, websocket->backlog.data, websocket->backlog.length, MSG_NOSIGNAL);
    if (sent >= 0)
        buf_consume(&websocket->backlog, (size_t)sent);
    else if (!would_block())
        websocket->failure = strerror(errno);
}

static void finish_turn(struct websocket *websocket)
{
    flush(websocket);
    if (!wslay_event_get_read_enabled(websocket->wslay))
        websocket->failure = wslay_event_get_close_received(websocket->wslay)
                                 ? "the peer closed the connection"
                                 : "the peer broke the protocol, or sent too large a message";
    if (websocket->failure) {
        websocket->options->closed(websocket->arg, websocket->failure);
        return;
    }
    if (!websocket->backlog.length && websocket->options->drained)
        websocket->options->drained(websocket->arg);
    watch_for(websocket->loop, &websocket->io, websocket->backlog.length ? EV_READ | EV_WRITE : EV_READ);
}

static void on_ready(struct ev_loop *loop UNUSED, ev_io *io, int events)
{
    struct websocket *websocket = CONTAINER_OF(io, struct websocket, io);
    websocket->allowance = events & EV_READ ? BYTES_PER_TURN : 0;
    if (wslay_event_recv(websocket->wslay) != 0)
        wslay_event_shutdown_read(websocket->wslay);
    finish_turn(websocket);
}

/* Counting ticks, not time, keeps a pause of this process from looking like the peer's silence. */
static void on_tick(struct ev_loop *loop, ev_timer *timer, int events UNUSED)
{
    struct websocket *websocket = CONTAINER_OF(timer, struct websocket, tick);
    ev_timer_again(loop, timer);
    if (websocket->silent_ticks >= TICKS_OF_PATIENCE)
        websocket->failure = "the peer does not answer pings";
    else if (websocket->silent_ticks++ > 0)
        wslay_event_queue_msg(websocket->wslay, &(struct wslay_event_msg){.opcode = WSLAY_PING});
    finish_turn(websocket);
}

struct websocket *websocket_new(struct ev_loop *loop, int fd, struct span unread,
                                const struct websocket_options *options, void *arg)
{
    static const struct wslay_event_callbacks callbacks = {.recv_callback = wslay_reads,
                                                           .send_callback = wslay_writes,
                                                           .genmask_callback = wslay_masks,
                                                           .on_frame_recv_start_callback = on_frame,
                                                           .on_frame_recv_chunk_callback = on_piece,
                                                           .on_msg_recv_callback = on_message};
    struct websocket *websocket = xcalloc(1, sizeof *websocket);
    *websocket = (struct websocket){
        .loop = loop, .options = options, .arg = arg, .backlog.limit = options->backlog_max};
    if ((options->client ? wslay_event_context_client_init
                         : wslay_event_context_server_init)(&websocket->wslay, &callbacks, websocket) != 0)
        abort(); /* out of memory */
    wslay_event_config_set_no_buffering(websocket->wslay, 1);
    wslay_event_config_set_max_recv_msg_length(websocket->wslay, MESSAGE_MAX);
    if (unread.length)
        buf_append(&websocket->unread, unread.data, unread.length);
    socket_set(fd, IPPROTO_TCP, TCP_NODELAY, 1);
    socket_set(fd, SOL_SOCKET, SO_SNDBUF, (int)options->backlog_max);
    ev_io_init(&websocket->io, on_ready, fd,
               EV_READ | EV_WRITE); /* writable at once, which sees to `unread` */
    ev_io_start(loop, &websocket->io);
    ev_timer_init(&websocket->tick, on_tick, 0, in_seconds(options->patience) / TICKS_OF_PATIENCE);
    ev_timer_again(loop, &websocket->tick);
    return websocket;
}

void websocket_accept(struct websocket *websocket, const struct http_message *request)
{
    buf_printf(&websocket->backlog,
               "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
               "Sec-WebSocket-Accept: %s\r\n\r\n",
               websocket_answer(http_header(request, "Sec-WebSocket-Key")).text);
}

void websocket_free(struct websocket *websocket, enum websocket_close_code code)
{
    if (!websocket)
        return;
    if (!websocket->failure) {
        const char *reason = code == WEBSOCKET_RESTARTING ? "Restarting" : "";
        wslay_event_queue_close(websocket->wslay, code, (const uint8_t *)reason, strlen(reason));
        flush(websocket);
    }
    ev_io_stop(websocket->loop, &websocket->io);
    ev_timer_stop(websocket->loop, &websocket->tick);
    close(websocket->io.fd);
    wslay_event_context_free(websocket->wslay);
    buf_free(&websocket->unread);
    buf_free(&websocket->backlog);
    free(websocket);
}

void websocket_send(struct websocket *websocket, const void *bytes, size_t length)
{
    wslay_event_queue_msg(websocket->wslay, &(struct wslay_event_msg){WSLAY_BINARY_FRAME, bytes, length});
    frame_queued(websocket);
    watch_for(websocket->loop, &websocket->io, EV_READ | EV_WRITE);
}

size_t websocket_backlog(const struct websocket *websocket)
{
    return websocket->backlog.length;
}

bool websocket_is_handshake(const struct http_message *request)
{
    return streq(request->method, "GET") && request->upgrade &&
           span_is(http_header(request, "Upgrade"), "websocket") &&
           span_is(http_header(request, "Sec-WebSocket-Version"), "13") &&
           http_header(request, "Sec-WebSocket-Key").length == KEY_LENGTH;
}

static struct websocket_key in_base64(const uint8_t *bytes, int length)
{
    struct websocket_key key;
    EVP_EncodeBlock((uint8_t *)key.text, bytes, length);
    return key;
}

struct websocket_key websocket_new_key(void)
{
    uint8_t nonce[KEY_BYTES];
    arc4random_buf(nonce, sizeof nonce);
    return in_base64(nonce, sizeof nonce);
}

struct websocket_key websocket_answer(struct span key)
{
    struct buf salted = {0};
    buf_append(&salted, key.data, key.length);
    buf_puts(&salted, "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"); /* RFC 6455, section 1.3 */
    uint8_t digest[SHA_DIGEST_LENGTH] = {0};
    SHA1((const uint8_t *)salted.data, salted.length, digest);
    buf_free(&salted);
    return in_base64(digest, sizeof digest);
}

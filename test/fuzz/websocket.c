/* Whatever frames a client sends before it hangs up, the server's side ends. */
#include "net/websocket.h"

#include <sys/socket.h>

#include "fuzz.h"

static void closed(void *arg, const char *why)
{
    struct websocket **websocket = arg;

    assert(*why);
    websocket_free(*websocket, WEBSOCKET_GOING_AWAY);
    *websocket = NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct websocket_options OPTIONS = {
        .patience = MINUTE, .backlog_max = 4096, .closed = closed};
    struct ev_loop *loop = EV_DEFAULT;
    struct websocket *websocket;
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) != 0 ||
        write(ends[1], data + size / 2, size - size / 2) < 0)
        abort();
    shutdown(ends[1], SHUT_WR);
    websocket = websocket_new(loop, ends[0], (struct span){(const char *)data, size / 2}, &OPTIONS,
                              (void *)&websocket);
    while (websocket)
        ev_run(loop, EVRUN_ONCE);
    close(ends[1]);
    return 0;
}

#include "net/page_server.h"

#include "net/http_server.h"

enum { CONNECTIONS_MAX = 64 };

struct page_server {
    struct http_server *http;
    struct tls *tls;
    tls_accept_fn *secure;
    page_fn *render;
    void *arg;
};

struct rendering {
    const struct page_server *server;
    struct page page;
    bool chunked;
    char target[];
};

static void rendering_free(void *state)
{
    struct rendering *rendering = state;
    buf_free(&rendering->page.body);
    free(rendering->page.cursor);
    free(rendering);
}

static void render_more(struct http_exchange *exchange);

static void put_part(struct http_exchange *exchange, bool more)
{
    struct rendering *rendering = exchange->state;
    struct buf *body = &rendering->page.body;
    bool framed = rendering->chunked && body->length; /* an empty chunk would end the page */
    if (framed)
        buf_printf(&exchange->out, "%zx\r\n", body->length);
    buf_append(&exchange->out, body->data, body->length);
    if (framed)
        buf_puts(&exchange->out, "\r\n");
    if (rendering->chunked && !more)
        buf_puts(&exchange->out, "0\r\n\r\n");
    buf_free(body);
    exchange->refill = more ? render_more : NULL;
}

static void render_more(struct http_exchange *exchange)
{
    struct rendering *rendering = exchange->state;
    put_part(exchange, rendering->server->render(rendering->server->arg, &rendering->page));
}

static void handle(void *arg, const struct http_message *request, struct http_exchange *exchange)
{
    const struct page_server *server = arg;
    bool head_only = streq(request->method, "HEAD");
    if (!head_only && !streq(request->method, "GET")) {
        http_put_status(&exchange->out, 405);
        buf_puts(&exchange->out, "Allow: GET, HEAD\r\nContent-Length: 0\r\n\r\n");
        return;
    }
    struct rendering *rendering = xcalloc(1, sizeof *rendering + request->target.length + 1);
    struct page *page = &rendering->page;
    rendering->server = server;
    page->target = memcpy(rendering->target, request->target.data, request->target.length);
    page->status = 200;
    exchange->state = rendering;
    exchange->free_state = rendering_free;

    bool more = server->render(server->arg, page);
    rendering->chunked = more && !request->before_1_1;
    http_put_status(&exchange->out, page->status);
    buf_printf(&exchange->out, "Content-Type: %s\r\n",
               page->content_type ? page->content_type : "text/plain; charset=utf-8");
    if (rendering->chunked)
        buf_puts(&exchange->out, "Transfer-Encoding: chunked\r\n");
    else if (!more)
        buf_printf(&exchange->out, "Content-Length: %zu\r\n", page->body.length);
    buf_puts(&exchange->out, "\r\n");
    if (!head_only)
        put_part(exchange, more);
}

static SSL *secure(void *arg, int fd)
{
    const struct page_server *server = arg;
    return server->tls ? tls_accept(server->tls, fd) : server->secure(server->arg, fd);
}

struct page_server *page_server_new(struct ev_loop *loop, const struct page_server_options *options,
                                    struct err *err)
{
    const struct tls_options tls = {.cert = options->tls_cert,
                                    .key = options->tls_key,
                                    .client_auth = options->tls_client_auth,
                                    .client_ca = options->tls_client_ca,
                                    .min_version = options->tls_min_version,
                                    .max_version = options->tls_max_version,
                                    .cipher_suites = options->tls_cipher_suites,
                                    .curves = options->tls_curve_preferences};
    struct page_server *server = xcalloc(1, sizeof *server);
    server->secure = options->secure;
    server->render = options->render;
    server->arg = options->arg;
    if (!tls_wanted(&tls) || (server->tls = tls_new(&tls, err))) {
        const struct http_server_options http = {.address = options->address,
                                                 .port = options->port,
                                                 .max_connections = CONNECTIONS_MAX,
                                                 .secure = server->tls || server->secure ? secure : NULL,
                                                 .handle = handle,
                                                 .arg = server};
        server->http = http_server_new(loop, &http, err);
    }
    if (server->http)
        return server;
    page_server_free(server);
    return NULL;
}

void page_server_free(struct page_server *server)
{
    if (!server)
        return;
    http_server_free(server->http);
    tls_free(server->tls);
    free(server);
}

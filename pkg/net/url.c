#include "net/url.h"

#include <glib.h>

void url_put_escaped(struct buf *url, const char *text)
{
    char *escaped = g_uri_escape_string(text, NULL, false);
    buf_puts(url, escaped);
    g_free(escaped);
}

#include "net/url.h"

#include <curl/curl.h>

void url_put_escaped(struct buf *url, const char *text)
{
    char *escaped = curl_easy_escape(NULL, text, 0);
    if (!escaped)
        abort(); /* out of memory */
    buf_puts(url, escaped);
    curl_free(escaped);
}

#include "base/buf.h"

#include <assert.h>
#include <ctype.h>
#include <stdio.h>

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

static bool reserve(struct buf *buf, size_t more)
{
    if (buf->limit && more > buf->limit - buf->length) {
        buf->overflowed = true;
        return false;
    }
    size_t needed = buf->length + more + 1;
    if (!buf->data || needed > buf->capacity) {
        buf->capacity = MAX(MAX(needed, 2 * buf->capacity), 64);
        buf->data = xrealloc(buf->data, buf->capacity, 1);
    }
    return true;
}

bool buf_append(struct buf *buf, const void *bytes, size_t length)
{
    if (!reserve(buf, length))
        return false;
    if (length)
        memcpy(buf->data + buf->length, bytes, length);
    buf->length += length;
    buf->data[buf->length] = '\0';
    return true;
}

bool buf_puts(struct buf *buf, const char *text)
{
    return buf_append(buf, text, strlen(text));
}

bool buf_vprintf(struct buf *buf, const char *format, va_list args)
{
    va_list measuring;
    va_copy(measuring, args);
    int length = vsnprintf(NULL, 0, format, measuring);
    va_end(measuring);
    if (length < 0 || !reserve(buf, (size_t)length))
        return false;
    buf->length += (size_t)vsnprintf(buf->data + buf->length, (size_t)length + 1, format, args);
    return true;
}

bool buf_printf(struct buf *buf, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    bool fitted = buf_vprintf(buf, format, args);
    va_end(args);
    return fitted;
}

/* The length of the character at `text`, or 0 if it is not well-formed UTF-8. */
static size_t character_length(const unsigned char *text)
{
    static const unsigned smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (text[0] < 0x80)
        return 1;
    if (text[0] < 0xc0 || text[0] > 0xf4)
        return 0;
    size_t length = text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : 4;
    unsigned code = text[0] & (0xffU >> (length + 1));
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < smallest[length] || code > 0x10ffff || surrogate ? 0 : length;
}

static void put_escaped(struct buf *buf, const char *text, const char *backslashed)
{
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        size_t length = character_length(at);
        if (!length)
            buf_puts(buf, REPLACEMENT_CHARACTER);
        else if (*at == '\n')
            buf_puts(buf, "\\n");
        else if (*at < 0x20 || *at == 0x7f || (*at == 0xc2 && at[1] < 0xa0))
            buf_printf(buf, "\\u%04x", at[length - 1]);
        else if (strchr(backslashed, *at))
            buf_printf(buf, "\\%c", *at);
        else
            buf_append(buf, at, length);
        at += MAX(length, 1);
    }
}

void buf_put_json(struct buf *buf, const char *text)
{
    buf_puts(buf, "\"");
    put_escaped(buf, text, "\"\\");
    buf_puts(buf, "\"");
}

void buf_put_printable(struct buf *buf, const char *text)
{
    put_escaped(buf, text, "");
}

void buf_put_url(struct buf *buf, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (isalnum(*at) || strchr("-._~", *at))
            buf_append(buf, at, 1);
        else
            buf_printf(buf, "%%%02X", *at);
    }
}

const char *buf_text(const struct buf *buf)
{
    return buf->data ? buf->data : "";
}

char *buf_take(struct buf *buf)
{
    char *text = buf->data ? buf->data : xstrdup("");
    *buf = (struct buf){.limit = buf->limit};
    return text;
}

void buf_consume(struct buf *buf, size_t length)
{
    assert(length <= buf->length);
    if (!length)
        return;
    buf->length -= length;
    memmove(buf->data, buf->data + length, buf->length + 1);
}

void buf_clear(struct buf *buf)
{
    buf_consume(buf, buf->length);
    buf->overflowed = false;
}

void buf_free(struct buf *buf)
{
    free(buf->data);
    *buf = (struct buf){.limit = buf->limit};
}

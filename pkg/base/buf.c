#include "base/buf.h"

#include <assert.h>
#include <glib.h>
#include <stdio.h>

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

size_t buf_write(char *bytes, size_t size, size_t count, void *buf)
{
    return buf_append(buf, bytes, size * count) ? size * count : 0;
}

bool buf_puts(struct buf *buf, const char *text)
{
    return buf_append(buf, text, strlen(text));
}

PRINTF_LIKE(2, 0) static bool buf_vprintf(struct buf *buf, const char *format, va_list args)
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

static void put_escaped(struct buf *buf, const char *text, const char *backslashed)
{
    char *mended = g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);
    for (const char *at = mended ? mended : text, *next; *at; at = next) {
        gunichar character = g_utf8_get_char(at);
        next = g_utf8_next_char(at);
        if (character == '\n')
            buf_puts(buf, "\\n");
        else if (g_unichar_iscntrl(character))
            buf_printf(buf, "\\u%04x", character);
        else if (strchr(backslashed, *at))
            buf_printf(buf, "\\%c", *at);
        else
            buf_append(buf, at, (size_t)(next - at));
    }
    g_free(mended);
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

char *make_printable(char *text)
{
    struct buf safe = {0};
    buf_put_printable(&safe, text);
    free(text);
    return buf_take(&safe);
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

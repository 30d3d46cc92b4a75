/* A growing byte buffer. Zero-initialise it; set `limit` when a peer decides how much goes in. */
#pragma once

#include "base/mem.h"

struct buf {
    char *data; /* NULL until the first append, then always followed by a NUL */
    size_t length, capacity;
    size_t limit;    /* 0 for none */
    bool overflowed; /* an append was refused; stays set until buf_clear */
};

/* Appends all of it, or nothing and returns false when that would pass the limit. */
bool buf_append(struct buf *buf, const void *bytes, size_t length);
bool buf_puts(struct buf *buf, const char *text);
bool buf_printf(struct buf *buf, const char *format, ...) PRINTF_LIKE(2, 3);
size_t buf_write(char *bytes, size_t size, size_t count, void *buf); /* for CURLOPT_WRITEFUNCTION */

/* Foreign text, made safe for where it goes. Bytes that are not UTF-8 become U+FFFD. */
void buf_put_json(struct buf *buf, const char *text);      /* a JSON string, with its quotes */
void buf_put_printable(struct buf *buf, const char *text); /* one line without control characters */
/* Frees `text`, and returns its printable form, which the caller frees. */
char *make_printable(char *text);

/* Never NULL; valid until the buffer changes. */
const char *buf_text(const struct buf *buf);
/* Hands the text to the caller, who frees it, and leaves the buffer empty. */
char *buf_take(struct buf *buf);
void buf_consume(struct buf *buf, size_t length); /* drops the first bytes */
void buf_clear(struct buf *buf);                  /* keeps the memory */
void buf_free(struct buf *buf);                   /* keeps the limit, so the buffer can be used again */

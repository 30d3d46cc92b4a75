#include "base/text_file.h"

#include <errno.h>
#include <stdint.h>
#include <stdio.h>

#include "base/buf.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static void put_character(struct buf *out, uint32_t code)
{
    static const unsigned char lead[] = {0, 0, 0xc0, 0xe0, 0xf0};
    unsigned char bytes[4];
    size_t length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--, code >>= 6)
        bytes[i] = 0x80 | (code & 0x3f);
    bytes[0] = (unsigned char)(lead[length] | code);
    buf_append(out, bytes, length);
}

static uint32_t unit_at(const unsigned char *at, bool big_endian)
{
    return (uint32_t)at[!big_endian] << 8 | at[big_endian];
}

static bool put_utf16(struct buf *out, const unsigned char *bytes, size_t length, bool big_endian)
{
    if (length % 2)
        return false;
    for (size_t i = 0; i < length; i += 2) {
        uint32_t code = unit_at(bytes + i, big_endian);
        if (code >= 0xd800 && code <= 0xdfff) {
            i += 2;
            uint32_t low = i < length ? unit_at(bytes + i, big_endian) : 0;
            if (code >= 0xdc00 || low < 0xdc00 || low > 0xdfff)
                return false;
            code = 0x10000 + ((code - 0xd800) << 10) + (low - 0xdc00);
        }
        put_character(out, code);
    }
    return true;
}

/* Without a mark, UTF-16 shows by the zero half of its first character. */
static bool starts_utf16(const unsigned char *bytes, size_t length, bool big_endian)
{
    uint32_t first = length >= 2 ? unit_at(bytes, big_endian) : 0;
    return first == 0xfeff || (first > 0 && first < 0x80);
}

/* A mark counts at the start of any line, since files get concatenated. */
static void tidy_lines(char *text)
{
    char *out = text;
    for (const char *at = text; *at;) {
        while (has_prefix(at, BYTE_ORDER_MARK))
            at += strlen(BYTE_ORDER_MARK);
        size_t length = strcspn(at, "\r\n");
        memmove(out, at, length);
        out += length;
        at += length;
        if (*at) {
            at += has_prefix(at, "\r\n") ? 2 : 1;
            *out++ = '\n';
        }
    }
    *out = '\0';
}

char *text_decode(const char *bytes, size_t length, struct err *err)
{
    const unsigned char *raw = (const unsigned char *)bytes;
    struct buf text = {0};
    bool big_endian = starts_utf16(raw, length, true);
    bool whole = big_endian || starts_utf16(raw, length, false) ? put_utf16(&text, raw, length, big_endian)
                                                                : buf_append(&text, bytes, length);
    if (!whole || strlen(buf_text(&text)) != text.length) {
        buf_free(&text);
        err_set(err, "not text in UTF-8 or UTF-16; is it compressed, a workbook, or cut short?");
        return NULL;
    }
    char *decoded = buf_take(&text);
    tidy_lines(decoded);
    return decoded;
}

static bool read_bytes(const char *path, struct buf *bytes, struct err *err)
{
    FILE *file = streq(path, "-") ? stdin : fopen(path, "rbe");
    if (!file)
        return err_set(err, "%s", strerror(errno));
    char block[16384];
    while (!feof(file) && !ferror(file) && !bytes->overflowed)
        buf_append(bytes, block, fread(block, 1, sizeof block, file));
    int failure = ferror(file) ? errno : 0;
    if (file != stdin)
        fclose(file);
    if (bytes->overflowed)
        return err_set(err, "larger than the limit of %zu MiB", bytes->limit >> 20);
    return !failure || err_set(err, "%s", strerror(failure));
}

char *text_read_file(const char *path, size_t limit_mib, struct err *err)
{
    struct buf bytes = {.limit = limit_mib << 20};
    char *text = read_bytes(path, &bytes, err) ? text_decode(buf_text(&bytes), bytes.length, err) : NULL;
    buf_free(&bytes);
    if (!text)
        err_prefix(err, "%s", text_file_name(path));
    return text;
}

const char *text_file_name(const char *path)
{
    return streq(path, "-") ? "standard input" : path;
}

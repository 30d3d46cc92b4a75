#include "base/text_file.h"

#include <errno.h>
#include <glib.h>

#include "base/buf.h"

/* iconv takes the byte order from the mark. */
static bool put_utf16(struct buf *out, const char *bytes, size_t length)
{
    char *text = g_convert(bytes, (gssize)length, "UTF-8", "UTF-16", NULL, &length, NULL);
    bool whole = text && buf_append(out, text, length);
    g_free(text);
    return whole;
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

static char *text_decode(const char *bytes, size_t length, struct err *err)
{
    struct buf text = {0};
    bool utf16 = length >= 2 && (!memcmp(bytes, "\xff\xfe", 2) || !memcmp(bytes, "\xfe\xff", 2));
    bool whole = utf16 ? put_utf16(&text, bytes, length) : buf_append(&text, bytes, length);
    if (!whole || strlen(buf_text(&text)) != text.length) {
        buf_free(&text);
        err_set(err, "not text in UTF-8 or UTF-16; is it compressed, a workbook, cut short, or UTF-16 "
                     "without a byte-order mark?");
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

bool text_write_file(const char *path, void (*print)(FILE *out, const void *arg), const void *arg,
                     struct err *err)
{
    FILE *file = fopen(path, "we");
    bool ok = file;

    if (file) {
        print(file, arg);
        ok = !ferror(file);
        ok &= fclose(file) == 0;
    }
    return ok || err_set(err, "cannot write %s: %m", path);
}

const char *text_file_name(const char *path)
{
    return streq(path, "-") ? "standard input" : path;
}

void print_line(FILE *out, const char *format, ...)
{
    char *line = make_printable(FORMATTED(format));
    fprintf(out, "%s\n", line);
    free(line);
}

#include "base/mem.h"

#include <stdarg.h>
#include <stdio.h>

static void *granted(void *memory)
{
    if (!memory) {
        fputs("kpad: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *xcalloc(size_t count, size_t size)
{
    return granted(calloc(MAX(count, 1), size));
}

void *xrealloc(void *memory, size_t count, size_t size)
{
    return granted(reallocarray(memory, MAX(count, 1), size));
}

char *xstrndup(const char *text, size_t length)
{
    return granted(strndup(text, length));
}

char *xstrdup(const char *text)
{
    return granted(strdup(text));
}

char *xasprintf(const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    return granted(length < 0 ? NULL : text);
}

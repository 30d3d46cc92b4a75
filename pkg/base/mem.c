#include "base/mem.h"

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

char *xvasprintf(const char *format, va_list args)
{
    char *text;
    return granted(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
    return FORMATTED(format);
}

#include "base/arena.h"

#include <glib.h>
#include <stdalign.h>
#include <stdint.h>

enum { BLOCK_SIZE = 1000 };

struct arena_block {
    struct arena_block *older;
    uint32_t used, size;
    char bytes[];
};

static void add_block(struct arena *arena, size_t size)
{
    if (size > UINT32_MAX)
        abort();
    struct arena_block *block = xcalloc(1, sizeof *block + size);
    *block = (struct arena_block){.older = arena->newest, .size = (uint32_t)size};
    arena->newest = block;
}

static void *carve(struct arena *arena, size_t size, size_t alignment)
{
    size_t start = arena->newest ? roundup(arena->newest->used, alignment) : 0;
    if (!arena->newest || start + size > arena->newest->size) {
        add_block(arena, MAX(size, BLOCK_SIZE));
        start = 0;
    }
    arena->newest->used = (uint32_t)(start + size);
    return arena->newest->bytes + start;
}

struct arena arena_of_size(size_t size)
{
    struct arena arena = {0};
    add_block(&arena, size);
    return arena;
}

size_t arena_used(struct arena arena)
{
    size_t used = 0;
    for (const struct arena_block *block = arena.newest; block; block = block->older)
        used += roundup(block->used, alignof(int64_t));
    return used;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    return carve(arena, count * size, alignof(int64_t));
}

const char *arena_strdup(struct arena *arena, const char *text)
{
    size_t size = strlen(text) + 1;
    return size == 1 ? "" : memcpy(carve(arena, size, 1), text, size);
}

const char *arena_printf(struct arena *arena, const char *format, ...)
{
    char *text = FORMATTED(format);
    const char *kept = arena_strdup(arena, text);
    free(text);
    return kept;
}

char *arena_trimmed(struct arena *arena, const char *text)
{
    text = text ? text : "";
    return g_strstrip(memcpy(arena_alloc(arena, strlen(text) + 1, 1), text, strlen(text)));
}

void arena_free(struct arena arena)
{
    for (struct arena_block *block = arena.newest, *older; block; block = older) {
        older = block->older;
        free(block);
    }
}

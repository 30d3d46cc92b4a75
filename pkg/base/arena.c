#include "base/arena.h"

#include <stdalign.h>
#include <stdint.h>

#include "base/mem.h"

/* Small, because every cached object has an arena and leaves half a block unused. */
enum { BLOCK_SIZE = 104 };

struct arena_block {
    struct arena_block *older;
    uint32_t used, size;
    char bytes[];
};

static void *carve(struct arena *arena, size_t size, size_t alignment)
{
    struct arena_block *block = arena->newest;
    size_t start = block ? roundup(block->used, alignment) : 0;
    if (!block || start + size > block->size) {
        size_t room = MAX(size, BLOCK_SIZE);
        if (room > UINT32_MAX)
            abort();
        block = xcalloc(1, sizeof *block + room);
        block->size = (uint32_t)room;
        start = 0;
        /* A block that is full at once goes behind the one that still has room. */
        struct arena_block **link = arena->newest && room == size ? &arena->newest->older : &arena->newest;
        block->older = *link;
        *link = block;
    }
    block->used = (uint32_t)(start + size);
    return block->bytes + start;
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

void arena_free(struct arena arena)
{
    for (struct arena_block *block = arena.newest, *older; block; block = older) {
        older = block->older;
        free(block);
    }
}

/* Memory for one small object and its strings, freed all at once. Zero-initialise it. */
#pragma once

#include "base/mem.h"

struct arena {
    struct arena_block *newest;
};

void *arena_alloc(struct arena *arena, size_t count, size_t size); /* zeroed */
const char *arena_strdup(struct arena *arena, const char *text);
const char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
/* A copy without the space around it, which may be cut up. NULL gives "". */
char *arena_trimmed(struct arena *arena, const char *text);
/* Takes the arena by value, so that it may live inside its own memory. */
void arena_free(struct arena arena);

/* For an arena that shall waste nothing: fill a first one, and then a second of the size that it used. */
size_t arena_used(struct arena arena);
struct arena arena_of_size(size_t size);

/* Cuts a stream of JSON into objects, so that a list of any length is parsed one item at a time. */
#pragma once

#include "base/buf.h"

/* `text` is NULL for an object over the limit. Returns false to stop the feed. */
typedef bool splitter_item_fn(void *arg, const char *text, size_t length);

struct splitter {
    bool in_list;        /* items are those of a top-level member's array, rather than the top-level values */
    struct buf item;     /* the unfinished item */
    struct buf envelope; /* a list's text, with a 0 in place of each item */
    /* Names, ending in NULL; or NULL. Objects and arrays of these names near an item's top become null, which
     * is much quicker than parsing them. Set it after splitter_init. */
    const char *const *unread;
    size_t depth, unread_depth; /* the latter is 0 outside such a member */
    bool in_array, in_item, in_string, escaped;
};

void splitter_init(struct splitter *splitter, bool in_list, size_t limit);
void splitter_feed(struct splitter *splitter, const char *bytes, size_t length, splitter_item_fn *item,
                   void *arg);
void splitter_free(struct splitter *splitter);

/* A stream of JSON is cut into the same items whole as byte by byte. */
#include "kube/splitter.h"

#include "fuzz.h"

#define ITEM_LIMIT 256

static bool collect(void *items, const char *text, size_t length)
{
    assert(!text || length <= ITEM_LIMIT);
    buf_append(items, text ? text : "", text ? length : 0);
    buf_puts(items, "\n");
    return true;
}

static struct buf split(const uint8_t *data, size_t size, size_t piece, bool in_list)
{
    static const char *const UNREAD[] = {"metadata", NULL};
    struct splitter splitter;
    struct buf items = {0};

    splitter_init(&splitter, in_list, ITEM_LIMIT);
    splitter.unread = UNREAD;
    for (size_t at = 0; at < size; at += piece)
        splitter_feed(&splitter, (const char *)data + at, MIN(piece, size - at), collect, &items);
    splitter_free(&splitter);
    return items;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (int in_list = 0; in_list <= 1; in_list++) {
        struct buf whole = split(data, size, size, in_list), bytewise = split(data, size, 1, in_list);

        assert(whole.length == bytewise.length &&
               memcmp(buf_text(&whole), buf_text(&bytewise), whole.length) == 0);
        buf_free(&whole);
        buf_free(&bytewise);
    }
    return 0;
}

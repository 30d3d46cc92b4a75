#include "kube/splitter.h"

enum { KEPT_CAPACITY = 32 << 10 };

void splitter_init(struct splitter *splitter, bool in_list, size_t limit)
{
    *splitter = (struct splitter){.in_list = in_list, .item.limit = limit, .envelope.limit = limit};
}

void splitter_free(struct splitter *splitter)
{
    buf_free(&splitter->item);
    buf_free(&splitter->envelope);
}

static void keep(struct splitter *splitter, const char *from, const char *to)
{
    if (splitter->in_item)
        buf_append(&splitter->item, from, (size_t)(to - from));
    else if (splitter->in_list)
        buf_append(&splitter->envelope, from, (size_t)(to - from));
}

static bool emit(struct splitter *splitter, splitter_item_fn *item, void *arg)
{
    struct buf *text = &splitter->item;
    bool go_on = item(arg, text->overflowed ? NULL : buf_text(text), text->length);
    if (text->capacity > KEPT_CAPACITY)
        buf_free(text);
    buf_clear(text);
    splitter->in_item = false;
    if (splitter->in_list)
        buf_puts(&splitter->envelope, "0");
    return go_on;
}

void splitter_feed(struct splitter *splitter, const char *bytes, size_t length, splitter_item_fn *item,
                   void *arg)
{
    const size_t item_depth = splitter->in_list ? 2 : 0;
    const char *unkept = bytes, *end = bytes + length;
    for (const char *at = bytes; at < end; at++) {
        if (splitter->in_string) {
            splitter->in_string = splitter->escaped || *at != '"';
            splitter->escaped = !splitter->escaped && *at == '\\';
        } else if (*at == '"') {
            splitter->in_string = true;
        } else if (*at == '{' || *at == '[') {
            if (splitter->depth == 1)
                splitter->in_array = *at == '[';
            if (splitter->depth++ == item_depth && (splitter->in_array || !splitter->in_list)) {
                keep(splitter, unkept, at);
                unkept = at;
                splitter->in_item = true;
            }
        } else if ((*at == '}' || *at == ']') && splitter->depth > 0) {
            if (--splitter->depth == item_depth && splitter->in_item) {
                keep(splitter, unkept, at + 1);
                unkept = at + 1;
                if (!emit(splitter, item, arg))
                    return;
            }
        }
    }
    keep(splitter, unkept, end);
}

#include "kube/splitter.h"

enum { KEPT_CAPACITY = 32 << 10 };
enum { DEEPEST_UNREAD = 3 }; /* object.metadata.managedFields, in an event */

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
    if (splitter->unread_depth > 0)
        return;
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

/* Whether the text ends in "name": */
static bool ends_in_key(const struct buf *text, const char *name)
{
    size_t length = strlen(name);
    if (text->length < length + 3)
        return false;
    const char *key = text->data + text->length - length - 3;
    return *key == '"' && memcmp(key + 1, name, length) == 0 && streq(key + 1 + length, "\":");
}

static void skip_if_unread(struct splitter *splitter)
{
    for (const char *const *name = splitter->unread; *name; name++) {
        if (ends_in_key(&splitter->item, *name)) {
            buf_puts(&splitter->item, "null");
            splitter->unread_depth = splitter->depth;
            return;
        }
    }
}

/* Most bytes are in strings. Returns the closing quote, or `end`. */
static const char *pass_string(struct splitter *splitter, const char *at, const char *end)
{
    bool escaped = splitter->escaped;
    for (; at < end && (escaped || *at != '"'); at++)
        escaped = !escaped && *at == '\\';
    splitter->escaped = escaped;
    splitter->in_string = at == end;
    return at;
}

void splitter_feed(struct splitter *splitter, const char *bytes, size_t length, splitter_item_fn *item,
                   void *arg)
{
    const size_t item_depth = splitter->in_list ? 2 : 0;
    const char *unkept = bytes, *end = bytes + length;
    for (const char *at = bytes; at < end; at++) {
        if (splitter->in_string || *at == '"') {
            at = pass_string(splitter, at + !splitter->in_string, end);
            if (at == end)
                break;
        } else if (*at == '{' || *at == '[') {
            if (splitter->depth == 1)
                splitter->in_array = *at == '[';
            if (splitter->depth++ == item_depth && (splitter->in_array || !splitter->in_list)) {
                keep(splitter, unkept, at);
                unkept = at;
                splitter->in_item = true;
            } else if (splitter->unread && splitter->in_item && splitter->unread_depth == 0 &&
                       splitter->depth <= item_depth + 1 + DEEPEST_UNREAD) {
                keep(splitter, unkept, at);
                unkept = at;
                skip_if_unread(splitter);
            }
        } else if ((*at == '}' || *at == ']') && splitter->depth > 0) {
            if (splitter->depth-- == splitter->unread_depth) {
                splitter->unread_depth = 0;
                unkept = at + 1;
            } else if (splitter->depth == item_depth && splitter->in_item) {
                keep(splitter, unkept, at + 1);
                unkept = at + 1;
                if (!emit(splitter, item, arg))
                    return;
            }
        }
    }
    keep(splitter, unkept, end);
}

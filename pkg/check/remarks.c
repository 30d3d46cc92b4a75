#include "check/remarks.h"

#include <utlist.h>

#include "base/text_file.h"

struct remark *remarks_add(struct remark **list, struct arena *arena, const char *file, int line,
                           enum finding finding, const char *message)
{
    struct remark *remark = arena_alloc(arena, 1, sizeof *remark);

    *remark = (struct remark){
        .file = file, .line = line, .finding = finding, .message = arena_strdup(arena, message)};
    DL_APPEND(*list, remark);
    return remark;
}

static int compare(const struct remark *a, const struct remark *b)
{
    if (!streq(a->file, b->file))
        return strcmp(a->file, b->file);
    return a->line != b->line ? a->line - b->line : strcmp(a->message, b->message);
}

void remarks_tidy(struct remark **list)
{
    struct remark *remark, *next;

    DL_SORT(*list, compare);
    DL_FOREACH_SAFE (*list, remark, next)
        if (next && compare(remark, next) == 0)
            DL_DELETE(*list, remark);
}

static const char *severity_of(const struct remark *remark)
{
    return remark->finding == FINDING_ERROR ? "error" : "warning";
}

void remark_print(FILE *out, const struct remark *remark)
{
    if (remark->line)
        print_line(out, "%s:%d: %s: %s", remark->file, remark->line, severity_of(remark), remark->message);
    else
        print_line(out, "%s: %s: %s", remark->file, severity_of(remark), remark->message);
}

void remark_put_json(struct buf *out, const struct remark *remark)
{
    buf_puts(out, "{\"file\":");
    buf_put_json(out, remark->file);
    buf_printf(out, ",\"line\":%d,\"severity\":\"%s\",\"message\":", remark->line, severity_of(remark));
    buf_put_json(out, remark->message);
    buf_puts(out, "}");
}

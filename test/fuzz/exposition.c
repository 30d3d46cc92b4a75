/* A metrics page gives the same values, or the same error, whole as byte by byte. */
#include "stats/exposition.h"

#include "fuzz.h"

static char *outcome(const uint8_t *data, size_t size, size_t piece)
{
    static const struct prom_label matchers[] = {{"x", "1", false}, {"y", "", true}};
    static const struct prom_series selectors[] = {
        {"a", NULL, 0}, {"a", matchers, 2}, {"a_total", matchers, 1}, {"a.b", NULL, 0}};
    struct selection selections[COUNT_OF(selectors)] = {0};
    struct exposition page = {
        .selections = selections, .selection_count = COUNT_OF(selectors), .openmetrics = size % 2};
    struct buf text = {0};
    struct err err;
    bool ok = true;

    for (size_t i = 0; i < COUNT_OF(selectors); i++)
        selections[i].selector = &selectors[i];
    for (size_t at = 0; ok && at < size; at += piece)
        ok = exposition_feed(&page, (const char *)data + at, MIN(piece, size - at), &err);
    ok = ok && exposition_finish(&page, &err);
    buf_puts(&text, ok ? "" : err.text);
    for (size_t i = 0; i < COUNT_OF(selectors); i++) {
        if (ok)
            buf_printf(&text, "%zu %a %a %d;", selections[i].count, selection_sum(&selections[i]),
                       selection_advance(&selections[i], &selections[0]).ahead, selections[i].counter);
        selection_clear(&selections[i]);
    }
    exposition_free(&page);
    return buf_take(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *whole = outcome(data, size, size), *bytewise = outcome(data, size, 1);

    assert(streq(whole, bytewise));
    free(whole);
    free(bytewise);
    return 0;
}

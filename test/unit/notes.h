/* Collects findings as lines, such as "error: ...", for tests to compare. */
#pragma once

#include "unit.h"

#include "settings/settings.h"

/* PAIRS({"min-scale", "1"}, {"max-scale", "2"}) */
#define PAIRS(...) \
    ((struct pairs){(const struct pair[]){__VA_ARGS__}, COUNT_OF(((const struct pair[]){__VA_ARGS__}))})
#define NO_PAIRS ((struct pairs){0})
#define NOTE_IN(notes) (&(struct findings){add_note, notes})

static inline void add_note(void *notes, enum finding finding, const char *key UNUSED, const char *message)
{
    static const char *const names[] = {"change", "warning", "error"};
    buf_printf(notes, "%s: %s\n", names[finding], message);
}

/* Wants one line for each line of `want`, holding that text. Empties the notes. */
static inline void expect_notes(struct buf *notes, const char *want)
{
    const char *line = buf_text(notes), *part = want;
    while (*line && *part) {
        size_t line_length = strcspn(line, "\n"), part_length = strcspn(part, "\n");
        if (!memmem(line, line_length, part, part_length))
            break;
        line += line_length + 1;
        part += part_length + (part[part_length] == '\n');
    }
    if (*line || *part)
        fail_msg("got:\n%swanted:\n%s", buf_text(notes), want);
    buf_free(notes);
}
